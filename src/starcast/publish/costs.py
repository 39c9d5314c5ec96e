"""What a report will cost, roughly, so that nobody starts a long run unawares."""

from starcast.data.ratings import Ratings

# Minutes for any report, and more for each million ratings. Fitted to runs on two cores.
MINUTES = {"standard": (2.2, 3.6), "quick": (1.5, 0.55)}
GIGABYTES = (2.0, 0.12)


def rough_cost(ratings: Ratings, effort: str) -> str:
    millions = len(ratings) / 1e6
    minutes, gigabytes = (fixed + each * millions for fixed, each in (MINUTES[effort], GIGABYTES))
    hint = " --effort quick is faster." if effort == "standard" and minutes > 15 else ""
    return (
        f"With nothing cached, a whole report takes roughly {minutes:.0f} minutes on two cores, "
        f"and {gigabytes:.0f} GB.{hint}"
    )
