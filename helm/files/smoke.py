"""`helm test`: checks a running Sentinel through its two Services, and spends no tokens."""

import http.client
import sys


def get(address: str, path: str) -> tuple[int, str]:
    connection = http.client.HTTPConnection(address, timeout=30)
    connection.request("GET", path)
    response = connection.getresponse()
    return response.status, response.read().decode(errors="replace")


proxy, admin = sys.argv[1:]
metrics = get(admin, "/metrics")[1].splitlines()
checks = {
    "it is ready": get(admin, "/readyz")[0] == 200,
    "the scorer is up": "sentinel_scorer_up 1.0" in metrics,
    "the database is up": "sentinel_database_up 1.0" in metrics,
    "the settings are valid": "sentinel_settings_valid 1.0" in metrics,
    "the API asks for a token": get(admin, "/api/v1/cases")[0] == 401,
    # A 401 is an answer too: this call has no key.
    "the upstream answers": get(proxy, "/v1/models")[0] < 500,
}
for name, passed in checks.items():
    print("ok    " if passed else "FAILED", name)
sys.exit(not all(checks.values()))
