from threading import Event, current_thread

import pytest
import torch

from boomvvt_core.pipeline.background import Background


class Cancelled(Exception):
    pass


def test_the_caller_goes_on_and_hears_of_the_task_on_its_own_thread():
    heard = []
    may_end = Event()

    def listener(*report):
        heard.append((report, current_thread()))
        may_end.set()

    with Background(listener) as background:

        def work():
            background.progress("Tracking", 1, 2)
            assert may_end.wait(30)

        background.start(work, lambda: heard.append(("ended", current_thread())))
        background.poll()
        assert not heard
        background.wait()
    assert [heard[0], heard[-1]] == [(("Tracking", 1, 2), current_thread()), ("ended", current_thread())]


def test_a_task_that_found_no_memory_beside_the_sampler_is_run_again_and_other_errors_are_raised():
    errors = [ValueError(), None, torch.OutOfMemoryError()]
    ended = []

    def work():
        if error := errors.pop():
            raise error

    with Background(print) as background:
        background.start(work, lambda: ended.append(1))
        background.start(work, lambda: ended.append(2))
        with pytest.raises(ValueError):
            background.wait()
    assert ended == [1]


def test_cancelling_stops_a_task_at_its_next_report():
    def listener(*_):
        raise Cancelled

    ended = []
    with pytest.raises(Cancelled), Background(listener) as background:

        def work():
            for done in range(3000):
                background.progress("Tracking", done, 3000)
                Event().wait(0.01)
            ended.append("work")

        background.start(work, lambda: ended.append("then"))
        background.wait()
    assert not ended
