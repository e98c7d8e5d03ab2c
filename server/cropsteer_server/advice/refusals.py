"""The reasons why a call, or one row of it, gets no advice. The caller sees their messages."""


class Refusal(Exception):
    #: The name of the gRPC status.
    code: str


class Invalid(Refusal):
    code = "INVALID_ARGUMENT"


class Unknown(Refusal):
    code = "NOT_FOUND"


class Unauthenticated(Refusal):
    code = "UNAUTHENTICATED"


class TooMuch(Refusal):
    code = "RESOURCE_EXHAUSTED"


class BrokenPolicy(Refusal):
    code = "FAILED_PRECONDITION"


class Unavailable(Refusal):
    code = "UNAVAILABLE"


class Expired(Refusal):
    code = "DEADLINE_EXCEEDED"


class Unimplemented(Refusal):
    code = "UNIMPLEMENTED"
