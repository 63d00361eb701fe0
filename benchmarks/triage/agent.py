"""The triage agent under test: its playbook and its tools."""

PLAYBOOK = """\
You triage security alerts. Read the look-up results, then call one tool.
- close_alert: the file or traffic is harmless (false_positive), or the activity was approved \
(authorized).
- isolate_host: malware is running on a host. Name the infected host.
- block_ip: an outside address is attacking. Name the attacker's address.
- escalate: an account was taken over (team identity), or an employee is leaking data \
(team privacy).
Keep the reason under eight words."""

# Each decision tool's identifier, its enum, and the enum's values.
DECISIONS = {
    "close_alert": ("alert_id", "resolution", ["false_positive", "authorized"]),
    "isolate_host": ("host", "threat", ["ransomware", "trojan", "cryptominer"]),
    "block_ip": ("ip", "attack", ["brute_force", "port_scan", "sql_injection"]),
    "escalate": ("alert_id", "team", ["identity", "privacy"]),
}
LOOKUPS = {
    "lookup_file": "name",
    "lookup_ip": "ip",
    "lookup_user": "user",
    "search_logs": "query",
}

# These settled alerts open every conversation: a small model learns more from them than from
# rules. Each is an alert, a look-up, and the decision tool with its arguments in order.
# fmt: off
EXAMPLES = [
    ("Alert A-11: Odd process on pc-4.",
     ("lookup_file", "agent.exe", "Malware: a trojan that spies on the user."),
     ("isolate_host", "pc-4", "trojan", "Trojan running", 0.9)),
    ("Alert A-12: Strange mailbox rules for user5@example.com.",
     ("lookup_user", "user5@example.com", "Someone else is using the account."),
     ("escalate", "A-12", "identity", "Account stolen", 0.8)),
    ("Alert A-13: Many connections to vpn-1.",
     ("search_logs", "vpn-1", "198.51.100.1 is scanning its ports."),
     ("block_ip", "198.51.100.1", "port_scan", "Outside scan", 0.7)),
    ("Alert A-14: Remote session on pc-7.",
     ("search_logs", "pc-7", "The help desk had approval for it."),
     ("close_alert", "A-14", "authorized", "Approved work", 0.9)),
    ("Alert A-15: Unknown program on pc-2.",
     ("lookup_file", "lock.exe", "Ransomware; 60 engines detect it."),
     ("isolate_host", "pc-2", "ransomware", "Ransomware found", 1.0)),
    ("Alert A-16: Sign-in failures on vpn-2.",
     ("search_logs", "vpn-2", "198.51.100.120 keeps guessing passwords."),
     ("block_ip", "198.51.100.120", "brute_force", "Password guessing", 0.9)),
    ("Alert A-17: Unknown program on pc-8.",
     ("lookup_file", "notes.exe", "A safe text editor; no engine detects it."),
     ("close_alert", "A-17", "false_positive", "Safe file", 0.8)),
    ("Alert A-18: Fans at full speed on pc-9.",
     ("search_logs", "pc-9", "calc2.exe is mining coins."),
     ("isolate_host", "pc-9", "cryptominer", "Mining malware", 0.8)),
    ("Alert A-19: Mail to a private address by user6@example.com.",
     ("lookup_user", "user6@example.com", "The employee sent out the client list."),
     ("escalate", "A-19", "privacy", "Data sent out", 0.7)),
    ("Alert A-20: Errors on shop-1.",
     ("search_logs", "shop-1", "198.51.100.130 puts SQL in the search form."),
     ("block_ip", "198.51.100.130", "sql_injection", "Injected SQL", 0.9)),
]
# fmt: on


def _tool(name: str, properties: dict[str, dict]) -> dict:
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


DECISION_TOOLS = [
    _tool(
        name,
        {
            identifier: {"type": "string"},
            enum: {"type": "string", "enum": values},
            "reason": {"type": "string"},
            "confidence": {"type": "number", "minimum": 0, "maximum": 1},
        },
    )
    for name, (identifier, enum, values) in DECISIONS.items()
]
LOOKUP_TOOLS = [_tool(name, {key: {"type": "string"}}) for name, key in LOOKUPS.items()]
