"""What the tests know of an S3 server on loopback, and their own client for it."""

import json
import os
from dataclasses import dataclass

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
        keys = {"aws_access_key_id": self.key_id, "aws_secret_access_key": self.key}
        return boto3.client(service, self.region, endpoint_url=self.origin, config=config, **keys, **options)


def policy(bucket, *actions, **more):
    """A policy that allows `actions` on a bucket and its objects."""
    resources = [f"arn:aws:s3:::{bucket}", f"arn:aws:s3:::{bucket}/*"]
    statement = {"Effect": "Allow", "Action": [f"s3:{action}" for action in actions], "Resource": resources, **more}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})
