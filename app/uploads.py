"""From an uploaded file to a stored dataset."""

import hashlib

from anyio import to_thread
from fastapi.concurrency import run_in_threadpool

from app.bodies import FileBody
from app.context import Context
from app.idempotency import KeyReusedError, Once
from db import blobs, datasets
from db.errors import DiskFullError
from db.tables import Dataset, new_id
from whyfit.data.options import ReadOptions
from whyfit.data.preview import describe, preview
from whyfit.data.read import store_table

SMALL_BYTES = 2**24


async def store(context: Context, body: FileBody, name: str | None, options: ReadOptions, key: str | None) -> Dataset:
    """The original is kept, since rows that meet a model are read again with its training types."""
    dataset_id = new_id()
    folder = context.blobs.dataset(dataset_id)
    folder.mkdir(parents=True)
    try:
        with (folder / blobs.ORIGINAL).open("wb") as file:
            async for chunk in body:
                file.write(chunk)
        name = name or "".join(filter(str.isprintable, body.name or ""))[:200] or None
        limiter = context.reading[(folder / blobs.ORIGINAL).stat().st_size > SMALL_BYTES]
        dataset = await to_thread.run_sync(_read, context, dataset_id, name, options, limiter=limiter)
    except BaseException:
        context.blobs.discard(folder)
        raise
    return await run_in_threadpool(_add, context, dataset, key)


def _read(context: Context, dataset_id: str, name: str | None, options: ReadOptions) -> Dataset:
    folder = context.blobs.dataset(dataset_id)
    table, rows = store_table(folder / blobs.ORIGINAL, options, folder)
    context.blobs.flush(folder)
    return Dataset(
        id=dataset_id,
        name=name,
        rows=rows,
        format=table.format,
        options=options.model_dump(exclude_none=True),
        columns=[describe(column) for column in table.columns],
        preview=preview(table),
        notes=list(table.notes),
    )


def _add(context: Context, dataset: Dataset, key: str | None) -> Dataset:
    """Whose files have been flushed. If the key has made one already, they go and that one is the answer."""
    folder = context.blobs.dataset(dataset.id)
    with (folder / blobs.ORIGINAL).open("rb") as file:
        asked = key and [hashlib.file_digest(file, "sha256").hexdigest(), dataset.name, dataset.options]
    try:
        made = Once(context.database, key, asked).make(dataset.id, lambda session: session.add(dataset))
    except (KeyReusedError, DiskFullError):  # after any other error the commit may have gone through
        context.blobs.remove(folder)
        raise
    if made == dataset.id:
        return dataset
    context.blobs.remove(folder)
    with context.database.read() as session:
        return datasets.get(session, made)
