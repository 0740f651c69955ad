"""Questions about the course."""

from dataclasses import replace

from fastapi import APIRouter
from pydantic import BaseModel

from piecework.course.ask import Answer, ask
from piecework.errors import worded
from piecework.lab import limits
from piecework.lab.errors import as_field
from piecework.lab.workspace import WorkspaceDep

router = APIRouter(tags=["course"])


class AskRequest(BaseModel):
    question: str


@router.post("/ask")
def answer(asked: AskRequest, workspace: WorkspaceDep) -> Answer:
    """The course's best passages, and a written answer if the lab was started with `--llm-url`."""
    limits.check("the question", len(asked.question), limits.QUESTION_CHARACTERS, "characters", "shorten it")
    found = ask(asked.question, workspace.settings.endpoint)
    return replace(found, note=found.note and worded(found.note, as_field))
