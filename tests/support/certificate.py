"""A code signing certificate, and the variables that give it to each profile."""

import hashlib
import os
import ssl
from dataclasses import dataclass
from pathlib import Path

from tests.support.tools import run, tool

PASSWORD = "pfx pass-W0rd&more"
ALIAS = "release"


@dataclass(frozen=True)
class Certificate:
    folder: Path

    @classmethod
    def make(cls, folder, name="pkg tests"):
        extensions = ["extendedKeyUsage=codeSigning", "keyUsage=digitalSignature", "basicConstraints=CA:false"]
        request = ["-x509", "-newkey", "rsa:2048", "-nodes", "-days", "400", "-subj", f"/CN={name}"]
        request += [word for extension in extensions for word in ("-addext", extension)]
        run("openssl", "req", *request, "-keyout", "key.pem", "-out", "certificate.pem", cwd=folder)
        export = ["-export", "-in", "certificate.pem", "-inkey", "key.pem", "-name", ALIAS, "-out", "store.pfx"]
        run("openssl", "pkcs12", *export, "-passout", f"pass:{PASSWORD}", cwd=folder)
        made = cls(folder)
        trusted = f'<certificate fingerprint="{made.fingerprint}" hashAlgorithm="SHA256" allowUntrustedRoot="true"/>'
        signers = f'<trustedSigners><author name="tests">{trusted}</author></trustedSigners>'
        made.nuget_config.write_text(f"<configuration>{signers}</configuration>")
        return made

    @property
    def pem(self):
        return self.folder / "certificate.pem"

    @property
    def store(self):
        return self.folder / "store.pfx"

    @property
    def nuget_config(self):
        return self.folder / "nuget.config"

    @property
    def fingerprint(self):
        return hashlib.sha256(ssl.PEM_cert_to_DER_cert(self.pem.read_text())).hexdigest().upper()

    @property
    def jarsigner(self):
        tool("jarsigner")
        return {"JARSIGNER_KEYSTORE": self.store, "JARSIGNER_ALIAS": ALIAS, "JARSIGNER_PASSWORD": PASSWORD}

    @property
    def osslsigncode(self):
        tool("osslsigncode")
        return {"OSSLSIGNCODE_PKCS12": self.store, "OSSLSIGNCODE_PASSWORD": PASSWORD, "OSSLSIGNCODE_CA_FILE": self.pem}

    @property
    def nuget(self):
        return path_with("dotnet") | {
            "DOTNET_CLI_HOME": self.folder,
            "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": 1,
            "NUGET_SIGN_CERTIFICATE": self.store,
            "NUGET_SIGN_PASSWORD": PASSWORD,
            "NUGET_SIGN_FINGERPRINT": self.fingerprint,
            "NUGET_SIGN_CONFIG": self.nuget_config,
        }

    def signed_jar(self, jar):
        store = ["-keystore", self.store, "-storepass", PASSWORD, "-J-Duser.language=en"]
        result = run("jarsigner", "-verify", "-strict", *store, jar, ALIAS, check=False)
        return result.returncode == 0 and "jar verified." in result.stdout

    def signed_dll(self, dll):
        return run("osslsigncode", "verify", "-ignore-cdp", "-CAfile", self.pem, dll, check=False).returncode == 0


def path_with(program):
    return {"PATH": os.pathsep.join([os.environ["PATH"], str(Path(tool(program)).parent)])}
