"""Write the list of common English words that tells a word from a name and weighs it.

The vocabulary of bert-base-cased (Devlin et al., Apache-2.0) is in order of frequency and keeps
case, so its lower-case entries are the common words without the common names.
"""

from pathlib import Path

import Stemmer
from huggingface_hub import hf_hub_download

OUTPUT = Path(__file__).parents[2] / "sentinel/scoring/data/common_words.txt"
STEMS = 4_000


def main() -> None:
    vocabulary = Path(hf_hub_download("google-bert/bert-base-cased", "vocab.txt")).read_text()
    words = [w for w in vocabulary.split() if w.isascii() and w.isalpha() and w.islower()]
    stems = dict.fromkeys(Stemmer.Stemmer("english").stemWords([w for w in words if len(w) > 2]))
    OUTPUT.write_text("\n".join(list(stems)[:STEMS]) + "\n")


if __name__ == "__main__":
    main()
