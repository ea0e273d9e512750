import pytest
from pydantic import ValidationError

from db.settings import Settings


@pytest.mark.parametrize(
    ("name", "value", "blamed"),
    [
        ("DATABASE_URL", "postgresql://user:hush@hush@host/name", "database_url"),
        ("DATABASE_URL", "hush", "database_url"),
        ("BROKER_URL", "redis://:hush/hush@host", "broker_url"),
        ("STORAGE_URL", "s3://key:hush@bucket", "storage_url"),
        ("WEBHOOK_SECRET", "hush, hush", "webhook_secret"),
        ("WEBHOOK_HOSTS", "https://hush.example/path", "webhook_hosts"),
        ("WEBHOOK_HOSTS", "hush.example", "webhook_secret"),
    ],
)
def test_a_bad_setting_is_named_but_not_repeated(monkeypatch, name, value, blamed):
    monkeypatch.setenv(f"WHYFIT_{name}", value)
    with pytest.raises(ValidationError) as raised:
        Settings()
    assert [(error["loc"], "hush" in error["msg"]) for error in raised.value.errors()] == [((blamed,), False)]


def test_a_key_file_is_made_once_and_for_its_owner_alone(tmp_path):
    file = tmp_path / "new/key"
    key = Settings(api_key=None, api_key_file=file).key
    assert (len(key), file.stat().st_mode & 0o777, [*file.parent.iterdir()]) == (64, 0o600, [file])
    assert Settings(api_key=None, api_key_file=file).key == key
