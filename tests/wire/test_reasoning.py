import pytest

from sentinel.wire.chat.reply import answer_offset, read_choice
from sentinel.wire.reasoning import split_content, split_reasoning

HARMONY = "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}"
MARKUPS = [
    "<think>{}</think>\n\n{}",
    "\n<Thinking>{}</Thinking>{}",
    "<thought>{}</thought>{}",
    "<think></think>\n<scratchpad>{}</scratchpad>{}",
    "<seed:think>{}</seed:think>{}",
    "[THINK]{}[/THINK]{}",
    "◁think▷{}◁/think▷{}",
    "<|channel>thought\n{}<channel|>{}",
    HARMONY + "<|return|>",
    "analysis{}assistantfinal{}",
    "<|START_THINKING|>{}<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>",
    "Here is my thought process:\n{}\nHere is my response:\n{}",
    "{}\n</think>\n\n{}",
    "{}\n[/THINK]\n{}",
]


@pytest.mark.parametrize("markup", MARKUPS)
@pytest.mark.parametrize("thought", ["Is it 4?", '{"a": 5} or so', "I end with `</think>` soon."])
def test_reasoning_is_hidden_whatever_it_says(markup, thought):
    choice = {"message": {"content": (content := markup.format(thought, "It is 4."))}}
    answer = read_choice(choice)
    assert (answer.reasoning, answer.text) == (thought, "It is 4.")
    assert content[answer_offset(choice, answer) :].startswith("It is 4.")


@pytest.mark.parametrize(
    "content",
    [
        "<think> is the tag that opens reasoning.",
        "It ends with </think> and then answers.",
        "Strip `</think>` first.",
        'Split on "[/THINK]".',
        "Like so:\n```\nhmm\n</think>\n```\nDone.",
        "An example:\n<think>\nhmm\n</think>\nand the answer.",
        "Here is my thought process: add them.",
    ],
)
def test_an_answer_that_quotes_a_tag_keeps_its_text(content):
    assert split_reasoning(content) == ("", content)


@pytest.mark.parametrize(
    "part",
    [
        {"type": "thinking", "thinking": [{"type": "text", "text": "hmm"}]},
        {"type": "thinking", "thinking": "hmm"},
        {"type": "reasoning_text", "text": "hmm"},
        {"type": "text", "thought": True, "text": "hmm"},
    ],
)
def test_a_part_that_holds_reasoning_is_hidden(part):
    assert split_content([{"text": "fo"}, part, {"type": "text", "text": "ur"}]) == ("hmm", "four")
