"""From people's labels to a threshold with a stated risk, and the signs that it no longer holds.

Pure. What the serving process uses needs neither SciPy nor scikit-learn:

    apply        a profile and an assessment -> the score, the criteria and the risk
    options      what a calibration is asked for
    profiles     a profile <-> its JSON
    staleness    what a profile was fitted for, against what is being served
    drift        the sequential test on scores and refusals
    rates        the miss rate and the precision, with intervals
    canary       what a new model's answers to settled cases mean
    findings, wording, report
                 what a calibration found, in numbers, in words and as a page

`sentinel calibrate` uses the rest, which does need them:

    rows         a file's or the store's rows -> examples
    examples     examples -> a random sample for the bound, and the others for fitting
    fit          the signals' weights, and the curve from score to risk
    choose       the order in which policies are tried, from the fitting rows alone
    bound        the exact test of those policies on the random sample
    measures     the figures of the report
    calibrate    all of that, in order

`tuning` tries other settings on recorded votes, for `sentinel tune` and what-if.
"""
