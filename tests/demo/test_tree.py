"""The shared forward pass, on a tiny network with random weights."""

import random

import pytest
import torch
from transformers import LlamaConfig, LlamaForCausalLM

from sentinel.demo.server.tree import TokenTree


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=8,
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        initializer_range=0.5,
    )
    return LlamaForCausalLM(config).eval()


def test_sequences_that_join_branch_and_leave_get_the_logits_they_would_get_alone(network):
    rng = random.Random(0)
    tree = TokenTree(network)
    prompts = [rng.choices(range(3), k=length) for length in (1, 5, 40, 90)]
    prompts.append(prompts[-1][:30])
    running = []
    for _ in range(60):
        running = [[*tokens, rng.randrange(3)] for tokens in running if rng.random() > 0.3]
        running += [rng.choice(prompts) for _ in range(rng.randint(not running, 2))]
        for tokens, logits in zip(running, tree.logits(running), strict=True):
            alone = network(torch.tensor([tokens])).logits[0, -1]
            assert torch.allclose(logits, alone, atol=1e-3)


def test_a_shared_prompt_is_run_once_and_forgotten_when_nothing_needs_it(network):
    tree = TokenTree(network)
    prompt = [1] * 100
    tree.logits([prompt] * 5)
    assert len(tree) == 100
    tree.logits([[*prompt, 2], [*prompt, 2], [*prompt, 3]])
    assert len(tree) == 102
    tree.logits([[4, 5]])
    assert len(tree) == 2
