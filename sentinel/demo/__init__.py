"""`sentinel demo`: a real local model with a real Sentinel in front of it.

    run ──HTTP──> sentinel serve ──HTTP──> server (the model)

`run` starts both as processes of their own and then acts as any client would, so the demo uses
nothing that an application could not.
"""
