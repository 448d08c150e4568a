"""A filter that takes rows as they come."""

import math
from typing import Any, NamedTuple

import numpy as np

from skstruct._core.stored import reported_as_damage
from skstruct._ihmm.fitted.family_filter import FamilyFilter, Results
from skstruct._ihmm.fitted.predictive import LOWEST_PROBABILITY
from skstruct._ihmm.fitted.readings.stream_filter import ReadingsFilter
from skstruct._input.clock import MAX_ABSENT


class Update(NamedTuple):
    """What a stream says of some rows, given those before them.

    Attributes
    ----------
    probabilities : ndarray of shape (n_rows, n_states)
        The probability of each state, if the row is in one of them.
    surprise : ndarray of shape (n_rows,)
        Minus the row's log probability, as from `InfiniteHMM.surprise`.
    novelty : ndarray of shape (n_rows,)
        The probability that the row comes from no known state.
    """

    probabilities: np.ndarray
    surprise: np.ndarray
    novelty: np.ndarray


class Stream:
    """A filter over one sequence, or one for each subject. `InfiniteHMM.stream` makes it.

    It can be pickled, keeps its own copy of the model, and does not grow with the rows.

    Attributes
    ----------
    delay : int
        At most this many of the latest rows wait for later ones before they get their results.
        It is 0, except for "pattern", "level" and "trend" as an earlier release stored them.
    """

    def __init__(self, model: Any) -> None:
        self._model = model
        self._filter: Any = ReadingsFilter(model) if model._uses_density_ else FamilyFilter(model)
        self.delay: int = self._filter.delay
        self._tracks: dict[Any, Any] = {}
        self._times: dict[Any, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        tracks = [(key, *track) for key, track in self._tracks.items()]
        return {"model": self._model, "tracks": tracks, "times": list(self._times.items())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Stream.__init__(self, state["model"])
        with reported_as_damage("stream"):
            self._tracks = {key: self._filter.restore(*track) for key, *track in state["tracks"]}
            self._times = dict(state.get("times", ()))

    def update(self, rows: Any) -> Update:
        """Take the next rows. If one is bad, the stream takes none of them.

        Parameters
        ----------
        rows : array, DataFrame, list or one row
            The next steps. One row may be a number, a symbol, a flat list, a dict or a Series.
            With `group_by`, they name their subjects, and each subject has a filter of its own.
            Rows are taken as they come, but their times show which are absent.

        Returns
        -------
        update : named tuple
            `probabilities`, `surprise` and `novelty`, with an entry for each row. If there is a
            `delay`, for the rows whose wait has ended, subject by subject.
        """
        try:
            table = self._model._read_rows(rows)
            keys = (table and table.keys) or [None]
            earlier = [self._track(key).recent for key in keys]
            pieces = self._model._encode_rows(table, earlier) if table else []
            timed = (
                self._model._count_steps(table, list(map(self._times.get, keys))) if table else []
            )
        except (TypeError, ValueError) as error:
            raise type(error)(
                f"{error} Steps count the rows of this update from 0. The stream took none of them."
            ) from None
        moves = [
            self._advance(key, new, steps) for key, new, (steps, _) in zip(keys, pieces, timed)
        ]
        self._tracks.update(zip(keys, (track for track, _ in moves)))
        self._times.update(zip(keys, (time for _, time in timed)))
        result = self._joined([update for _, updates in moves for update in updates])
        if self.delay or not table:
            return result
        return Update(*(part[table.timeline.steps] for part in result))

    def end(self, subject: Any = None) -> Update:
        """End the sequence. The next rows start another.

        Parameters
        ----------
        subject : default=None
            With `group_by`, whose sequence.

        Returns
        -------
        update : named tuple
            The results of the rows that were still waiting. With `end_state=True`, `surprise` has
            one more entry, for the end.
        """
        if subject is not None and subject not in self._tracks:
            raise ValueError(f"The stream has had no row of {subject!r} since it last ended.")
        track = self._track(subject)
        self._tracks.pop(subject, None)
        self._times.pop(subject, None)
        waiting, chance = self._filter.end(track)
        update = self._joined(waiting)
        if chance is None:
            return update
        surprise = -math.log(max(chance, LOWEST_PROBABILITY))
        return update._replace(surprise=np.append(update.surprise, surprise))

    def _advance(self, key: Any, new: np.ndarray, steps: np.ndarray) -> tuple[Any, list[Any]]:
        """Filter rows that each lie so many steps after the last, and start again after a gap."""
        track, results, is_gap = self._track(key), [], steps > MAX_ABSENT + 1
        if (steps == 1).all():
            track, result = self._filter.advance(track, new)
            return track, [result]
        for rows in filter(len, np.split(np.arange(len(new)), np.flatnonzero(is_gap))):
            places = np.where(is_gap[rows], 1, steps[rows]).cumsum().astype(int) - 1
            values = np.full(
                (places[-1] + 1, *new.shape[1:]), np.nan if new.ndim > 1 else -1, new.dtype
            )
            values[places] = new[rows]
            track, result = self._filter.advance(
                self._filter.start() if is_gap[rows[0]] else track, values
            )
            results.append([part[places] for part in result])
        return track, results

    def _track(self, key: Any) -> Any:
        return self._tracks[key] if key in self._tracks else self._filter.start()

    def _joined(self, results: list[Results]) -> Update:
        empty = np.empty((0, self._model.n_states_)), np.empty(0), np.empty(0)
        return Update(*map(np.concatenate, zip(empty, *results)))
