"""What people already decided of requests like this one. Pure, and with no model.

vectors      a request -> keyed hashes of its terms
similarity   two vectors -> how alike they are, without what a template gave them
index        many precedents -> the nearest few
marks        an answer -> keyed hashes of what it decides
truths       a vector, the primary's marks and a label -> a precedent
signal       the nearest precedents and the answers' marks -> the signal
"""
