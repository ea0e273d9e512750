"""Settings, from WHYFIT_* variables."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote, unquote, urlsplit

from pydantic import BeforeValidator, ByteSize, Field, SecretStr, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from db import secret_files

_Hosts = Annotated[tuple[str, ...], NoDecode, BeforeValidator(lambda text: re.findall(r"[^\s,]+", text.lower()))]
_HOST = r"([a-z0-9_.-]+|\[[0-9a-f:.]+\])(:\d+)?"
_ESCAPES = "with any @, / or # in the password percent-encoded"


class Settings(BaseSettings):
    """docs/operations.md describes each. A validator's message never repeats the value, which may be a secret."""

    model_config = SettingsConfigDict(
        env_prefix="WHYFIT_", env_ignore_empty=True, extra="forbid", frozen=True, validate_default=False
    )

    data_dir: Path = Field(Path("whyfit-data"), validate_default=True)
    database_url: SecretStr | None = None
    database_password_file: Path | None = None
    broker_url: SecretStr | None = None
    broker_password_file: Path | None = None
    storage_url: str | None = None
    cache_size: ByteSize = ByteSize(10 * 2**30)
    api_key: SecretStr | None = None
    api_key_file: Path | None = None
    webhook_hosts: _Hosts = ()
    webhook_secret: SecretStr | None = Field(None, validate_default=True)
    lease_seconds: float = Field(15, ge=1, le=86400)
    max_queued: int = Field(10_000, ge=1)
    predict_memory: ByteSize = ByteSize(4 * 2**30)
    predict_seconds: float = Field(300, gt=0)
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] | None = None

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @field_validator("database_url")
    @classmethod
    def _database_url(cls, url: SecretStr | None) -> SecretStr | None:
        try:
            sound = url is None or "@" not in (make_url(url.get_secret_value()).host or "")
        except (ArgumentError, ValueError):
            sound = False
        _require(sound, f"It must look like postgresql://user:password@host/name, {_ESCAPES}")
        return url

    @field_validator("broker_url")
    @classmethod
    def _broker_url(cls, url: SecretStr | None) -> SecretStr | None:
        try:
            parts = [urlsplit(each) for each in url.get_secret_value().split(";")] if url else []
            sound = all(each.scheme and each.port != 0 and "@" not in each.path + each.fragment for each in parts)
        except ValueError:
            sound = False
        _require(sound, f"It must look like redis://:password@host:6379/0, {_ESCAPES}")
        return url

    @field_validator("storage_url")
    @classmethod
    def _storage_url(cls, url: str | None) -> str | None:
        advice = "It must look like s3://bucket/prefix. The endpoint and the credentials go in AWS_* variables"
        _require(url is None or re.fullmatch(r"s3://[\w.-]+(/[^@?#]*)?", url), advice)
        return url

    @field_validator("webhook_hosts")
    @classmethod
    def _webhook_hosts(cls, hosts: tuple[str, ...]) -> tuple[str, ...]:
        advice = "It must list hosts, each with a port or without, such as hooks.example.com,10.0.0.5:9000"
        _require(all(re.fullmatch(_HOST, host) for host in hosts), advice)
        return hosts

    @field_validator("webhook_secret")
    @classmethod
    def _webhook_secret(cls, secret: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        text = secret.get_secret_value().removeprefix("whsec_").rstrip("=") if secret else ""
        is_base64 = re.fullmatch("[A-Za-z0-9+/]+", text) and len(text) % 4 != 1
        advice = "Webhooks are signed with it, so it must be base64, such as whsec_$(openssl rand -base64 32)"
        _require(is_base64 or not (secret or info.data.get("webhook_hosts")), advice)
        return secret

    @property
    def database(self) -> URL:
        if self.database_url is None:
            return URL.create("sqlite", database=str(self.data_dir / "whyfit.db"))
        url = make_url(self.database_url.get_secret_value())
        if self.database_password_file:
            url = url.set(password=secret_files.read(self.database_password_file))
        return url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url

    @property
    def broker(self) -> str | None:
        if self.broker_url is None or self.broker_password_file is None:
            return self.broker_url.get_secret_value() if self.broker_url else None
        url = urlsplit(self.broker_url.get_secret_value())
        password = quote(secret_files.read(self.broker_password_file), safe="")
        return url._replace(netloc=f"{url.username or ''}:{password}@{url.netloc.rpartition('@')[2]}").geturl()

    @property
    def key(self) -> str | None:
        """The key's file is made if it does not exist."""
        if self.api_key is not None or self.api_key_file is None:
            return self.api_key.get_secret_value() if self.api_key else None
        secret_files.make(self.api_key_file)
        return secret_files.read(self.api_key_file)

    @property
    def secrets(self) -> set[str]:
        """What no log may show."""
        password = urlsplit(self.broker or "").password or ""
        found = [self.key, self.database.password, password, unquote(password)]
        found += [self.webhook_secret.get_secret_value().removeprefix("whsec_") if self.webhook_secret else None]
        found += map(os.environ.get, ("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"))
        return set(filter(None, found))


def _require(sound: object, advice: str) -> None:
    if not sound:
        raise PydanticCustomError("setting", "{advice}", {"advice": advice})
