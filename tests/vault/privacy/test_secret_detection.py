"""The secret patterns."""

import pytest

from tests.share.helpers import FAKE_TOKEN
from vault.privacy.secrets import find_secrets

RANDOM_TEXT = "q7Zp2Lk9Xw4Vb8Nc3Md6Rf1Tg5Yh0JsAeUiOoPlKmNb"


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("aws_key", "AKIA" + RANDOM_TEXT[:16].upper()), ("github_token", FAKE_TOKEN), ("github_token", "github_pat_" + RANDOM_TEXT),
        ("openai_key", "sk-proj-" + RANDOM_TEXT), ("openai_key", "sk-" + RANDOM_TEXT), ("anthropic_key", "sk-ant-api03-" + RANDOM_TEXT),
        ("google_key", "AIza" + RANDOM_TEXT[:35]), ("slack_token", "xoxb-1234567890-" + RANDOM_TEXT), ("stripe_key", "sk_live_" + RANDOM_TEXT),
        ("private_key", "-----BEGIN OPENSSH " + "PRIVATE KEY-----"), ("jwt", f"eyJ{RANDOM_TEXT}.eyJ{RANDOM_TEXT}.{RANDOM_TEXT}"),
        ("bearer_token", "Authorization: Bearer " + RANDOM_TEXT), ("api_key", f'"API_KEY": "{RANDOM_TEXT}"'),
        ("api_key", "aws_secret_access_key = " + RANDOM_TEXT), ("url_password", "postgres://app:hunter2@db/x"),
        ("password", "password: Xk#mQvLp"), ("password", "DB_PASS=" + RANDOM_TEXT[:10]), ("password", '"password": "Summer2024!"'),
        ("password", "**Password:** " + RANDOM_TEXT), ("password", "Uid=sa;Pwd=Tr0ub4dor;"), ("api_key", "token: " + RANDOM_TEXT),
        ("gitlab_token", "glpat-" + RANDOM_TEXT), ("npm_token", "npm_" + RANDOM_TEXT), ("huggingface_token", "hf_" + RANDOM_TEXT),
        ("basic_auth", "Authorization: Basic YW5uOmh1bnRlcjI="), ("azure_key", f"AccountKey={RANDOM_TEXT}=="),
        ("azure_key", f"https://a.blob.core.windows.net/c?sv=2022&sig={RANDOM_TEXT}%3D"),
    ],
)  # fmt: skip
def test_each_kind_of_secret_is_detected(rule, text):
    assert [(secret.rule, secret.line) for secret in find_secrets(f"İ first\nsee `{text}`")] == [(rule, 2)]


@pytest.mark.parametrize(
    "text",
    [
        "api_key = YOUR_API_KEY_GOES_HERE",
        "https://user:password@host",
        "task-" + RANDOM_TEXT,
        "Bearer <token>",
        "api_key = os.environ.get('A')",
        "ssh://git@host:22/x",
        "password: required",
        "password = settings.db_password2",
        "password = read_password2()",
        "DB_PASSWORD=${DB_PASSWORD}",
        "PWD=/home/ann/project2",
        "password: 请输入至少8位的密码",
        "basic understanding",
        "https://zoom.us/j/1?pwd=" + RANDOM_TEXT,
    ],
)
def test_placeholders_are_not_secrets(text):
    assert find_secrets(text) == []
