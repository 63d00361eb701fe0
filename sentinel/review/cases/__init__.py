"""The queue of cases, and what analysts do with them.

service, profiles              what the console calls
watcher                        the one poll that wakes held clients and sees the off switch
transaction                    the lock under which cases change, and how one is settled
admission, casework, holds, labels, listing, overview, maintenance
                               the SQL, as plain functions of a connection or a transaction
corrections, schemas           what an analyst wrote, held to the request's schema
bodies, indexing, previews     a case's text, and what search and the queue keep of it
presence                       whether a hold's client is still connected
reviewed, census, spot_checks  what calibration reads
"""
