#!/usr/bin/env bash
# Run uqlm on recorded answers, in an environment of its own: its pins clash with Sentinel's.
# Usage: uqlm.sh DATA OUTPUT [--sets NAME...] [--rows N] [--unmodified]
set -euo pipefail
environment=${UQLM_ENV:-${XDG_CACHE_HOME:-$HOME/.cache}/sentinel-benchmarks/uqlm-0.6.7}

if [ ! -f "$environment/installed" ]; then
  python3 -m venv "$environment"
  # First and alone, so that uqlm's open range does not pull in another build.
  "$environment/bin/pip" install --quiet torch==2.13.0
  "$environment/bin/pip" install --quiet uqlm==0.6.7 'pyarrow<21'
  touch "$environment/installed"
fi

export OMP_NUM_THREADS=1 TOKENIZERS_PARALLELISM=false
exec "$environment/bin/python" "$(dirname "$0")/run_uqlm.py" "$@"
