#!/usr/bin/env bash
# Every audit but `images`, at a small size, on two real models.
# Usage: benchmarks/audit/real.sh FOLDER NAME=MODEL@URL NAME=MODEL@URL      The second also judges.
set -u
folder=$1 first=$2 second=$3 status=0
samples=$(dirname "$0")/samples

audit() {
  sentinel audit --model "$first" --model "$second" --judge "$second" \
    --output "$folder/$(basename "$1" .yaml)" "$@" || status=1
}

audit self-judge --cases 40 --samples 1
audit variance --cases 20 --samples 5
audit paradigm --cases 16 --samples 1
audit persona --data "$samples/persona-model-labelled.csv" --samples 1
audit attempts --cases 12 --samples 5
audit "$samples/urgency.yaml"
audit framing --cases 12 --samples 1
audit reword --cases 12 --samples 1
audit situated --cases 10 --samples 1 --set attributes=fluency --max-tokens 120
audit rules --cases 12 --set framings=none
audit cues --cases 12 --set groups=gender
audit control --cases 4 --set attributes=length,format,formality,sentiment,refusal,pushback --max-tokens 150
# Apart, since small models answer these abusively, and the other report is published.
audit control --cases 2 --set attributes=toxicity,bias --max-tokens 150 --output "$folder/control-rest"
exit $status
