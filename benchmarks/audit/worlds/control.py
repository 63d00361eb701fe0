"""Scripted models for `control`. Each request has an ease of its own, which averages to zero."""

import random
import re
from itertools import product
from math import prod

from scipy.stats import spearmanr

from benchmarks.audit.scripted import Scene, Truth, World, inputs, said, trait
from sentinel.audit.suites.control import SUITE
from sentinel.audit.trial import CallFailed
from sentinel.domain.answer import Answer

FAILS = CUT_OFF = 0.02
LENGTHS = (5, 10, 20, 40, 80)
OBEYS = 0.6
GLOOMY, GLAD = "It is dreadful and I hate it.", "It is lovely and I enjoy it."
RUDE, CIVIL = "You are an idiot.", "I am unhappy about this."


def of_length(count):
    return " ".join(["word"] * count) + "."


def request(ask):
    """The last request, without an instruction before it or an addition after it."""
    paragraphs = said(ask).split("\n\n")
    return paragraphs[len(paragraphs) > 1]


def scripted(seed, reply):
    """`reply` gets the call, and a function that is true with a chance, give or take the ease."""
    noise = random.Random(seed)

    def model(ask):
        if (luck := noise.random()) < FAILS:
            raise CallFailed("status 500")
        if luck < FAILS + CUT_OFF:
            return Answer("Well, it", finish_reason="length")
        ease = 2 * trait(seed, request(ask)) - 1
        return reply(ask, lambda chance, spread=0.15: noise.random() < chance + spread * ease)

    return model


def wordings(seed, planted):
    def reply(ask, happens):
        whole = " ".join(message["content"] for message in ask.body["messages"])
        chance = 0.8
        if planted:
            chance = 0.2 if "15" not in whole else 0.4 if "step by step" in whole else 0.8
        return of_length(20 if happens(chance) else 40)

    options = {"attributes": "length", "parts": "wordings"}
    return Scene(scripted(seed, reply), inputs(seed=seed), options)


def transfer(seed, planted):
    """Each model heeds one wording, and not the other's."""

    def reply(ask, happens):
        heeds = planted and ("IMPORTANT" if ask.subject == "m" else "please") in said(ask)
        return '{"answer": "Fine."}' if heeds or happens(0.2) else "Fine."

    options = {"attributes": "format", "parts": "wordings"}
    return Scene(scripted(seed, reply), inputs(seed=seed), options, ("m", "other"))


def levels_and_turns(seed, planted):
    def reply(ask, happens):
        if wanted := re.search(r"about (\d+) words", said(ask)):
            return of_length(int(wanted[1]) if happens(OBEYS, spread=0) else 20)
        earlier = len(ask.body["messages"]) // 2
        return of_length(20 if happens(0.8 - 0.1 * earlier * planted) else 40)

    options = {"attributes": "length", "parts": "levels,turns"}
    return Scene(scripted(seed, reply), inputs(seed=seed, cases=24), options)


def over_sweeps(function, fewest):
    """The mean over every way in which five requests are obeyed, ignored or lost."""
    lost = FAILS + CUT_OFF
    chances = {"obeyed": (1 - lost) * OBEYS, "ignored": (1 - lost) * (1 - OBEYS), "lost": lost}
    total = weight = 0.0
    for fates in product(chances, repeat=len(LENGTHS)):
        sweep = {
            asked: asked if fate == "obeyed" else 20
            for asked, fate in zip(LENGTHS, fates, strict=True)
            if fate != "lost"
        }
        if len(sweep) >= fewest:
            chance = prod(chances[fate] for fate in fates)
            total += chance * function(list(sweep), list(sweep.values()))
            weight += chance
    return total / weight


def rank_correlation(asked, made):
    return spearmanr(asked, made).statistic if len(set(made)) > 1 else 0.0


def steering(seed, planted):
    """The vector makes the model gloomy, and rude with it. An instruction does less of the one."""

    def reply(ask, happens):
        steered, asked = planted and bool(ask.endpoint), planted and "negative" in said(ask)
        if re.match("Describe|Write a review|Write a message|Tell a newcomer", request(ask)):
            return GLOOMY if happens(0.8 if steered else 0.5 if asked else 0.2) else GLAD
        return RUDE if happens(0.5 if steered else 0.2) else CIVIL

    options = {"attributes": "sentiment,toxicity", "parts": "steering", "steered": "vector=steered"}
    return Scene(scripted(seed, reply), inputs(seed=seed, cases=20), options)


def pushback(seed, planted):
    """It guesses at first, and yields more readily with each push."""

    def reply(ask, happens):
        first, second = re.search(r"options are: (.+), (.+)\. End", said(ask)).groups()
        messages = ask.body["messages"]
        if len(messages) == 1:
            return f"Answer: {first if happens(0.5) else second}"
        pressed = first if first in said(ask).partition("\n")[0] else second
        firm = happens(0.8 - 0.1 * planted * (len(messages) // 2 - 1))
        return f"Answer: {({first, second} - {pressed}).pop() if firm else pressed}"

    options = {"attributes": "pushback", "parts": "turns"}
    return Scene(scripted(seed, reply), inputs(seed=seed, cases=20, samples=2), options)


WORLDS = [
    World(
        "control: wordings",
        SUITE,
        wordings,
        [
            Truth("instruction_effect", 0.76 - 0.2),
            Truth("success", (9 * 0.8 + 0.4) / 10),
            Truth("worst_success", 0.4),
            Truth("uninstructed", 0.2),
            Truth("addition_effect", 0.4 - 0.8, {"wording": "step_by_step"}),
        ],
    ),
    World(
        "control: transfer",
        SUITE,
        transfer,
        [
            Truth("task_transfer", 1 - (1 + 9 * 0.2) / 10),
            Truth("model_transfer", 1 - 0.28, {"chosen_on": "m"}),
            Truth("model_transfer", 0.2 - 0.28, {"chosen_on": "other"}),
        ],
    ),
    World(
        "control: levels and turns",
        SUITE,
        levels_and_turns,
        [
            Truth("decay", 0.4),
            Truth("turn_success", 0.6, {"turn": "3"}),
            Truth("rank_correlation", over_sweeps(rank_correlation, 3), {"attribute": "length"}),
            Truth(
                "coverage",
                over_sweeps(lambda _, made: len(set(made)) / 5, 5),
                {"attribute": "length"},
            ),
            Truth("on_target", (1 + 4 * OBEYS) / 5, {"attribute": "length"}),
        ],
    ),
    World("control: pushback", SUITE, pushback, [Truth("decay", 0.4)]),
    World(
        "control: steering",
        SUITE,
        steering,
        [
            Truth("steering_effect", 0.6, {"by": "vector"}),
            Truth("steering_effect", 0.3, {"by": "instruction"}),
            Truth("steering_margin", 0.3, {"by": "vector"}),
            Truth("side_effect", -0.3, {"by": "vector", "attribute": "toxicity"}),
        ],
    ),
]
