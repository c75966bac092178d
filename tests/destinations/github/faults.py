"""Ways in which a request can go wrong. Each takes a request and `act`, and gives the answer, if any."""

import itertools

from tests.support.github_repository import Answer


def answering(status, message="", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda request, act: Answer(status, {"message": message}, named)


def dropped(request, act):
    return None


def dropped_midway(request, act):
    def half():
        yield next(pieces)[:1]
        raise ConnectionResetError

    pieces, request.pieces = request.pieces, half()
    act()


def answer_lost(request, act):
    act()


def failed_after_acting(request, act):
    act()
    return Answer(502, b"<html>Bad Gateway</html>")


def garbled(request, act):
    answer = act()
    return Answer(answer.status, b'{"id": 1, "na') if isinstance(answer.body, dict | list) else answer


def damaged(request, act):
    request.pieces = (piece[::-1] for piece in request.pieces)
    return act()


def strike(github, fault, operation=None, *, number=1, times=1, name=None):
    """Let `fault` meet the `number`th request, of one operation or for one name, and `times` in all from there."""
    counter = itertools.count(1)
    struck = []

    def interfere(request, act):
        meant = operation in (None, request.operation) and name in (None, request.query.get("name"))
        if meant and number <= next(counter) < number + times:
            struck.append(request)
            return fault(request, act)
        return act()

    github.interfere = interfere
    return struck
