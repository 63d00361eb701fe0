"""The one source of the dashboards, the alert rules in both forms, and the rules' tests.

Run `python -m grafana.generate` after a change; a test fails while a generated file is stale.
"""

import warnings

# The classic dashboard format is the one that older Grafanas read too.
warnings.filterwarnings("ignore", "Prefer using dashboardv2", DeprecationWarning)
