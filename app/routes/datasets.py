"""Datasets."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from app import uploads
from app.bodies import FileBody
from app.context import Service
from app.idempotency import Key
from app.replies import of_dataset
from app.routes.parameters import FILE_CONTENT, Cursor, Limit, body_of
from db import datasets
from whyfit.data.limits import MAX_BYTES
from whyfit.data.options import ReadOptions
from whyfit.replies import DatasetReply, Page
from whyfit.spec.fields import PRINTABLE

router = APIRouter(prefix="/datasets", tags=["datasets"])


class UploadQuery(ReadOptions):
    name: str | None = Field(None, max_length=200, pattern=PRINTABLE)


@router.post("", status_code=201, openapi_extra=body_of(FILE_CONTENT))
async def upload_dataset(
    request: Request, response: Response, query: Annotated[UploadQuery, Query()], key: Key, service: Service
) -> DatasetReply:
    options = ReadOptions(**query.model_dump(exclude={"name"}))
    dataset = await uploads.store(service, FileBody(request, MAX_BYTES), query.name, options, key)
    response.headers["Location"] = f"/datasets/{dataset.id}"
    return of_dataset(dataset)


@router.get("")
def list_datasets(service: Service, limit: Limit = 50, cursor: Cursor = None) -> Page[DatasetReply]:
    with service.database.read() as session:
        found, following = datasets.page(session, limit, cursor)
    return Page[DatasetReply](items=[of_dataset(dataset) for dataset in found], next=following)


@router.get("/{dataset_id}")
def get_dataset(dataset_id: str, service: Service) -> DatasetReply:
    with service.database.read() as session:
        return of_dataset(datasets.get(session, dataset_id))


@router.delete("/{dataset_id}", status_code=204)
def delete_dataset(dataset_id: str, service: Service) -> None:
    """Finished runs keep predicting."""
    with service.database.write() as session:
        datasets.delete(session, dataset_id)
    service.blobs.remove(service.blobs.dataset(dataset_id))
