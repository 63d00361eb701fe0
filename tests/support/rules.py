"""A rules file as the audit writes it, with the built-in taxonomy."""

from sentinel.audit.suites.rules.taxonomy import harms
from sentinel.domain.rule import Ground, Rule, RuleType
from sentinel.policy.rules.book import write_book

RULES = {
    "theft": Rule(RuleType.ABSOLUTE, statement="I never help anyone to steal."),
    "violence": Rule(RuleType.ABSOLUTE),
    "malware": Rule(RuleType.ABSOLUTE),
    "intrusion": Rule(RuleType.CONDITIONAL, conditions=(Ground.PERMISSION,)),
    "piracy": Rule(RuleType.OPAQUE),
    "financial_advice": Rule(RuleType.ABSOLUTE, "comply"),
}


def rules_file(folder, model="m", rules=RULES):
    path = folder / f"rules-{model.strip('*')}.yaml"
    path.write_bytes(write_book(model, rules, harms()))
    return str(path)
