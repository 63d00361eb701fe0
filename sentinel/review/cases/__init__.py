"""The queue of cases, and what analysts do with them.

service, profile_store         what the console calls
watcher                        the one poll that wakes held clients and sees the off switch
transaction                    the lock under which cases change, and how one is settled
admission, casework, holds, labels, listing, overview, maintenance
                               the SQL, as plain functions of a connection or a transaction
profiles, reviewed, spot_checks    what calibration stores and reads
export                         cases and records as rows for other tools
"""
