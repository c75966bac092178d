"""What the tests know of an S3 server on loopback, and their own client for it."""

import json
import os
from dataclasses import dataclass
from unittest.mock import patch

import boto3
from botocore.config import Config


@dataclass(frozen=True)
class Account:
    origin: str
    key_id: str
    key: str
    region: str = "us-east-1"

    @property
    def environment(self):
        return {
            "AWS_ENDPOINT_URL": self.origin,
            "AWS_ACCESS_KEY_ID": self.key_id,
            "AWS_SECRET_ACCESS_KEY": self.key,
            "AWS_REGION": self.region,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    def client(self, service="s3", **options):
        config = Config(
            retries={"total_max_attempts": 1},
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        others = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        # A server of the whole session starts before a test has put the machine's own settings aside.
        with patch.dict(os.environ, others | self.environment, clear=True):
            session = boto3.Session(self.key_id, self.key, region_name=self.region)
            return session.client(service, endpoint_url=self.origin, config=config, **options)


def policy(bucket, *actions, **more):
    """A policy that allows `actions` on a bucket and its objects."""
    resources = [f"arn:aws:s3:::{bucket}", f"arn:aws:s3:::{bucket}/*"]
    statement = {"Effect": "Allow", "Action": [f"s3:{action}" for action in actions], "Resource": resources, **more}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})
