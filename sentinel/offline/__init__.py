"""Work on recorded answers: read, score, calibrate and replay them."""
