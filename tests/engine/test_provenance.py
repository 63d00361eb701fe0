from sentinel.domain.verdict import Criteria
from sentinel.engine.provenance import scorer_id
from sentinel.models import ModelOptions


def named(**options):
    return scorer_id(ModelOptions(**options), Criteria())


def test_only_what_changes_scores_changes_the_scorers_id():
    assert named() == named(workers=2) != named(nli="other")
    assert named() != named(preset="fast") == named(preset="fast", nli="other")
