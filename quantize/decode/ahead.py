"""Decode an animation's next frames while the caller works on the present one."""

from collections.abc import Callable, Iterable, Iterator

from quantize.native.threads import Outcome, Piece, alongside, streamed

MOST_THREADS = 4  # each holds frames, and the stages that follow are slower


def decoded_ahead(
    decode: Callable[[Piece], Outcome], stored: Iterable[Piece], jobs: int, in_order: bool = False
) -> Iterator[Outcome]:
    """`stored` is read on the caller's thread, so it may share a file. `decode` may not.

    Damage is raised in its turn, so a caller that stops before it never hears of it.
    """
    damage: list[Exception] = []

    def sound() -> Iterator[Piece]:
        try:
            yield from stored
        except Exception as error:
            damage.append(error)

    yield from (alongside if in_order else streamed)(decode, sound(), min(jobs, MOST_THREADS))
    if damage:
        raise damage.pop()
