"""Made-up ratings whose structure is known."""

import numpy as np
import pandas as pd


def planted(users=120, items=60, rows=3000, noise=0.4, scale=(1, 5), step=1, seed=0, times=False):
    """Biases and two factors, plus noise. `truth` is the rating before noise and rounding."""
    random = np.random.default_rng(seed)
    user, item = np.divmod(random.choice(users * items, rows, replace=False), items)
    p, q = (random.normal(0, [0.3, 0.3, 0.65, 0.65], (count, 4)) for count in (users, items))
    stars = 3.2 + p[user, 0] + q[item, 1] + (p[user, 2:] * q[item, 2:]).sum(1)
    low, high = scale
    truth, rating = (
        low + (values - 1) * (high - low) / 4
        for values in (stars, stars + random.normal(0, noise, rows))
    )
    rating = (rating if step is None else np.round(rating / step) * step).clip(low, high)
    frame = pd.DataFrame({"user": user, "item": item, "rating": rating.round(4), "truth": truth})
    if times:
        frame["timestamp"] = 1_500_000_000 + random.integers(0, 800 * 86_400, rows)
    return frame


def halves(frame, share=0.15):
    cut = int(len(frame) * share)
    return frame.iloc[cut:], frame.iloc[:cut]
