"""What a robot raises to fail an item, and what Muster raises when it refuses a call."""

from typing import Any, ClassVar


class BusinessError(Exception):
    """The item itself is at fault. It fails for good, and the robot goes on to the next."""


class TechnicalError(Exception):
    """Another attempt might succeed. The robot goes on to the next item."""


class MusterError(Exception):
    """A refusal. Each code of the API has its own subclass."""

    code: ClassVar[str] = "unknown"

    def __init__(self, detail: str, problem: dict[str, Any] | None = None) -> None:
        super().__init__(detail)
        problem = problem or {}
        self.detail = detail
        #: The field at fault.
        self.field: str | None = problem.get("field")
        #: The limit that was passed.
        self.limit: int | None = problem.get("limit")
        #: Who holds the lock: its kind, id and name.
        self.owner: dict[str, Any] | None = problem.get("owner")


class Invalid(MusterError):
    code = "invalid"


class Unauthenticated(MusterError):
    code = "unauthenticated"


class RunEnded(MusterError):
    """The run holds nothing any more, and others may have its items and locks. Stop working."""

    code = "run_ended"


class Forbidden(MusterError):
    code = "forbidden"


class NotFound(MusterError):
    code = "not_found"


class DuplicateName(MusterError):
    code = "duplicate_name"


class DuplicateReference(MusterError):
    code = "duplicate_reference"


class StaleAttempt(MusterError):
    """The attempt was over before its result arrived, as when a person overrules the run."""

    code = "stale_attempt"


class NotOwner(MusterError):
    code = "not_owner"


class InUse(MusterError):
    code = "in_use"


class Conflict(MusterError):
    code = "conflict"


class TooLarge(MusterError):
    code = "too_large"


class Locked(MusterError):
    code = "locked"


class Busy(MusterError):
    code = "busy"


class Unavailable(MusterError):
    """The server stayed out of reach. A write may or may not have taken effect."""

    code = "unavailable"


class Internal(MusterError):
    code = "internal"


_BY_CODE = {kind.code: kind for kind in MusterError.__subclasses__()}


def from_problem(problem: dict[str, Any]) -> MusterError:
    return _BY_CODE.get(problem["code"], MusterError)(problem["detail"], problem)
