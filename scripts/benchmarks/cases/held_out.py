"""The held-out evaluation set: model-labelled tool output, written without sight of the detector.

Its figures hold only while nobody tunes a rule on it. `blind_values` describes the cases and the template language.
"""

import random
from typing import Any

from .blind_values import CaseSet, Text, Value, binary, labelled, p256_pair, parse_providers, parse_templates, rewrite

PROVIDERS = parse_providers("""
airtable AIRTABLE_PAT pa^t«a14».⦃«h64»⦄
bedrock AWS_BEARER_TOKEN_BEDROCK AB^SK⟪base64:Bedrock^APIKey-«l4»-at-«d12»:⦃«b59»=⦄⟫
braintree BT_ACCESS_TOKEN access^_token$production$«l16»$⦃«h32»⦄
brevo-smtp BREVO_SMTP_KEY xsm^tpsib-⦃«h64»-«a16»⦄
clojars CLOJARS_TOKEN CLO^JARS_⦃«h60»⦄
defined DN_API_KEY dn^key-«B26»-⦃«B52»⦄
e2b E2B_API_KEY e2^b_⦃«h40»⦄
firecrawl FIRECRAWL_KEY f^c-⦃«h12»4«h3»9«h15»⦄
frameio FRAMEIO_TOKEN fi^o-u-⦃«u64»⦄
honeycomb HONEYCOMB_API_KEY hc^aik_01«l24»⦃«l32»⦄
hubspot HUBSPOT_TOKEN pa^t-eu1-⦃«uuid»⦄
inngest INNGEST_SIGNING_KEY sign^key-prod-⦃«h64»⦄
langfuse LANGFUSE_SECRET_KEY s^k-lf-⦃«uuid»⦄
mapbox MAPBOX_DOWNLOADS_TOKEN s^k.⟪base64url:{"u":"«app»","a":"c«l24»"}⟫.⦃«u22»⦄
maxmind MAXMIND_LICENSE_KEY «a6»_⦃«a29»⦄_m^mk
meta FB_PAGE_TOKEN EA^AG⦃«a190»⦄ZDZD
neon NEON_API_KEY na^pi_⦃«l64»⦄
nvidia NGC_API_KEY nv^api-⦃«u64»⦄
paddle PADDLE_API_KEY pd^l_live_apikey_01«l24»_⦃«a22»_«a3»⦄
prefect PREFECT_API_KEY pn^b_⦃«a36»⦄
render RENDER_TOKEN rn^d_⦃«a28»⦄
rootly ROOTLY_API_TOKEN roo^tly_⦃«h64»⦄
salesforce SF_ACCESS_TOKEN 00^D«a2»00000«a5»!AQ⦃«a40».«a30»_«a22»⦄
trigger TRIGGER_SECRET_KEY tr^_prod_⦃«a20»⦄
wakatime WAKATIME_API_KEY wa^ka_⦃«uuid»⦄
""")

WORDS = ["badger", "cinder", "dahlia", "indigo", "lichen", "nutmeg", "saffron", "thistle"]


def _phrase(rng: random.Random) -> Text:
    first, second = rng.sample(WORDS, 2)
    return labelled(first.title() + rng.choice(["", "", "-", ".", "_"]) + second + str(rng.randrange(10, 3000)))


def _jwk(rng: random.Random) -> Text:
    scalar, point = p256_pair(rng)
    x, y, d = (rewrite("base64url", part) for part in (binary(point[:32]), binary(point[32:]), binary(scalar, scalar)))
    return labelled('"x": "') + x + labelled('", "y": "') + y + labelled('", "d": "') + d + labelled('"')


VALUES: dict[str, Value] = {
    "app": ["invoices", "uploads", "fleet", "payroll"],
    "user": ["ops", "svc_batch", "runner", "appuser"],
    "domain": ["tinroof.net", "ops.local"],
    "host": "node«n1».«domain»",
    "pw_var": ["RABBITMQ_DEFAULT_PASS", "MARIADB_ROOT_PASSWORD", "LDAP_BIND_PW", "MINIO_ROOT_PASSWORD"],
    "key_var": ["NEXTAUTH_SECRET", "MEILI_MASTER_KEY", "DEEPL_AUTH_KEY", "K3S_TOKEN"],
    "phrase": _phrase,
    "pw": ["⦃«phrase»⦄", "⦃«phrase»!⦄", "⦃«a14»⦄", "⦃«a24»⦄"],
    "punct": ["⦃«a4»«p1»«a5»«p1»«a3»⦄", "⦃«a2»«p1»«a6»«p2»«a7»⦄", "⦃«phrase»«p1»⦄"],
    "opaque": ["⦃«h32»⦄", "⦃«a32»⦄", "⦃«a48»⦄", "⦃«u40»⦄", "⦃«h64»⦄"],
    "key44": "⦃⟪base64:«bytes32»⟫⦄",
    "jwt": '⟪base64url:{"typ":"JWT","alg":"HS256"}⟫.⟪base64url:{"sub":"«uuid»","iat":«epoch»}⟫.⦃«u42»A⦄',
    "pem": ["«rsa_pem»", "«sec1_pem»", "«pkcs8_pem»", "«ed25519_pem»"],
    "jwk": _jwk,
}

TEMPLATES = parse_templates(r"""
@@@ provider old/upload.php
<?php
// was: «token»
⟦$client = new Client(getenv('CREDENTIAL'));⟧
@@@ provider analysis.ipynb
{⟦"cell_type": "code"⟧, "source": ["%env «var»=«token»\n", "⟦import pandas as pd⟧"]}
@@@ provider crontab
⟦MAILTO=ops@«domain»⟧
⟦*/15 * * * * /opt/«app»/poll⟧ «token» ⟦>/dev/null 2>&1⟧
@@@ provider logfmt
ts=«time» level=debug ⟦msg="client ready"⟧ using=«token» ⟦took=41ms⟧
@@@ provider chat-export
{"type":"message",⟦"ts":"«epoch».«d6»"⟧,"text":"try this one: «token» ⟦and tell me if it works⟧"}
@@@ provider proc-environ
⟦HOSTNAME=«app»-0⟧«NUL»«var»=«token»«NUL»⟦HOME=/home/app⟧«NUL»
@@@ provider ansible-debug
⟦TASK [«app» : show result]⟧ *****
ok: [⟦«host»⟧] => {
    "msg": "«token»"
}
@@@ provider Containerfile.prod
⟦FROM alpine:3.20⟧
ARG «var»=«token»
⟦RUN ./fetch-assets⟧
@@@ provider sqlite-rows
sqlite> select * from integrations;
1|⟦«app»-sync⟧|«token»|⟦«time»⟧
@@@ provider docs/accounts.md
| Service | Value | Owner |
|---|---|---|
| «app» | «token» | ⟦platform team⟧ |
@@@ provider redis-hash
> HGETALL tenant:«n2»
1) "upstream"
2) "«token»"
3) "plan"
4) ⟦"enterprise"⟧
@@@ provider strings
$ strings «app» | tail -4
⟦GLIBC_2.34⟧
«token»
⟦could not reach %s⟧
.shstrtab
@@@ provider irb
irb(main):002> client
=> #<⟦Sync::Client⟧:0x0000«h12» @cred="«token»", ⟦@open_timeout=5⟧>
@@@ provider notes/handover.md
⟦## Staging access⟧

Use `«token»` ⟦until the new account is ready.⟧
@@@ provider wrangler.toml
⟦compatibility_date = "«date»"⟧
[vars]
«var» = "«token»"
@@@ connection apt.conf
Acquire::http::Proxy "http://«user»:«pw»@⟦proxy.«domain»:3128⟧/";
⟦Acquire::Retries "3";⟧
@@@ connection odbc
⟦pyodbc.InterfaceError⟧: DRIVER={ODBC Driver 18};SERVER=⟦«host»⟧;UID=«user»;PWD={«punct»};⟦Encrypt=yes⟧
@@@ connection mqtt.yaml
bridge:
  server: mqtts://«user»:«pw»@⟦«host»:8883⟧
  ⟦base_topic: sensors⟧
@@@ connection ecto.exs
config :«app», Repo,
  url: "ecto://«user»:«pw»@⟦«host»/«app»_prod⟧",
  ⟦pool_size: 12⟧
@@@ connection svn
⟦svn: E170013: Unable to connect⟧ to 'https://«user»:«pw»@⟦svn.«domain»/repos/«app»⟧'
@@@ connection ffprobe
Input #0, rtsp, from 'rtsp://admin:«pw»@⟦192.0.2.«n2»:554/stream1⟧':
  ⟦Duration: N/A⟧
@@@ connection clickhouse
⟦Code: 210. Connection refused⟧ (clickhouse://«user»:«pw»@⟦«host»:9440⟧/«app»?secure=1)
@@@ connection prisma
⟦datasource db⟧ {
  url = "sqlserver://⟦«host»:1433⟧;database=«app»;user=«user»;password=«pw»;⟦encrypt=true⟧"
}
@@@ connection nats
[«pid»] [INF] ⟦Trying route⟧ nats-route://«user»:«pw»@⟦«host»:6222⟧
@@@ connection libsql
⟦opening replica⟧ libsql://⟦«app».«domain»⟧?authToken=«jwt»
@@@ connection service-bus
Endpoint=⟦sb://«app».servicebus.windows.net/⟧;SharedAccessKeyName=send;SharedAccessKey=«key44»;⟦EntityPath=jobs⟧
@@@ connection kafka.conf
⟦sasl.mechanism=PLAIN⟧
sasl.jaas.config=⟦org.apache.kafka.common.security.plain.PlainLoginModule⟧ required username="«user»" ↩
password="«pw»";
@@@ keyed msmtp.conf
account work
⟦host mail.«domain»⟧
user «user»
password «pw»
⟦tls on⟧
@@@ keyed rabbitmqctl
+ rabbitmqctl add_user «user» «pw»
⟦Adding user⟧ "«user»" ...
@@@ keyed lombok
⟦INFO  c.e.MailService⟧ - MailProps(host=«host», authToken=«opaque», ⟦port=25⟧)
@@@ keyed jvm-flags
«pid» ⟦app.jar -Xmx2g⟧ -Djavax.net.ssl.keyStorePassword=«pw» ⟦-Dfile.encoding=UTF-8⟧
@@@ keyed Signer.cs
private const string SigningSecret = "«opaque»";
⟦private const int LifetimeMinutes = 15;⟧
@@@ keyed openssl
+ openssl pkcs12 -export ⟦-in cert.pem -out bundle.pfx⟧ -passout pass:«pw»
@@@ keyed laravel.env
⟦APP_DEBUG=false⟧
APP_KEY=base64:«key44»
⟦QUEUE_CONNECTION=redis⟧
@@@ keyed rails-params
⟦Processing by SessionsController#create⟧
  Parameters: {"login"=>"«user»", "password"=>"«punct»", ⟦"remember"=>"1"⟧}
@@@ keyed openbao-read
Key                Value
---                -----
⟦lease_duration     1h⟧
password           ⦃«a9»-«a10»⦄
username           v-«app»-«a8»
@@@ keyed sqlcmd
> sqlcmd ⟦-S «host»⟧ -U sa -P "«pw»" ⟦-i seed.sql⟧
@@@ keyed elastic-reset
⟦Password for the [elastic] user successfully reset.⟧
New value: ⦃«a20»⦄
@@@ keyed inventory.ini
[web]
⟦«host»⟧ ansible_user=«user» ansible_become_pass=«pw» ⟦ansible_port=2222⟧
@@@ keyed oauth-reply
{"access_token":"«opaque»",⟦"expires_in":3599⟧,"refresh_token":"⦃«u48»⦄",⟦"scope":"read write"⟧}
@@@ keyed build.gradle
signingConfigs {
  release {
    ⟦storeFile file('upload.jks')⟧
    storePassword '«pw»'
  }
}
@@@ keyed gitlab.rb
gitlab_rails['smtp_password'] = "«pw»"
⟦gitlab_rails['smtp_port'] = 465⟧
@@@ keyed secure-string.ps1
$p = ConvertTo-SecureString '«punct»' ⟦-AsPlainText -Force⟧
⟦New-LocalUser -Name backup⟧ -Password $p
@@@ keyed replica.sql
CHANGE REPLICATION SOURCE TO ⟦SOURCE_HOST='«host»'⟧, SOURCE_PASSWORD='«pw»', ⟦SOURCE_AUTO_POSITION=1⟧;
@@@ keyed prod.exs
config :«app», Endpoint,
  secret_key_base: "⦃«b64»⦄",
  ⟦server: true⟧
@@@ keyed chpasswd
#7 [3/5] RUN echo '«user»:«pw»' | chpasswd
⟦#7 DONE 0.4s⟧
@@@ keyed consul.hcl
⟦datacenter = "dc1"⟧
encrypt = "«key44»"
⟦server = true⟧
@@@ keyed config.lua
return {
  ["hmac_secret"] = "«opaque»",
  ⟦["workers"] = 4⟧,
}
@@@ keyed runbook.md
⟦Sign in to the router at 192.0.2.1⟧ as admin; the password is `«pw»`.
⟦Then open the VLAN page.⟧
@@@ header express-cookie
⟦GET /dashboard⟧
cookie: locale=en; connect.sid=s%3A⦃«u32».«a43»⦄
⟦sec-fetch-mode: navigate⟧
@@@ header trace.har
"headers": [
  {"name": "Authorization", "value": "Bearer «jwt»"},
  ⟦{"name": "Accept-Language", "value": "en-GB"}⟧
]
@@@ header grpcurl
+ grpcurl -H "authorization: bearer «opaque»" ⟦«host»:443 stock.v1.Stock/List⟧
@@@ header requests.http
⟦POST https://logs.«domain»/services/collector⟧
Authorization: Splunk ⦃«uuid»⦄

⟦{"event": "ping"}⟧
@@@ header otel.env
OTEL_EXPORTER_OTLP_HEADERS=api-key=«opaque»,⟦x-tenant=«app»⟧
⟦OTEL_SERVICE_NAME=«app»⟧
@@@ header cassette.yml
  request:
    headers:
      X-Access-Token:
      - «opaque»
    ⟦method: GET⟧
@@@ header go-header
⟦upstream 502⟧ map[⟦Accept-Encoding:[gzip]⟧ X-Auth-Token:[«opaque»]]
@@@ header invoke-rest
PS> Invoke-RestMethod ⟦-Uri https://api.«domain»/jobs⟧ -Headers @{ 'x-functions-key' = '⦃«u54»==⦄' }
@@@ header asgi
scope headers=[⟦(b'accept', b'*/*')⟧, (b'x-api-token', b'«opaque»')]
@@@ header tcpdump
⟦IP 192.0.2.4.«pid» > 192.0.2.9.8500: Flags [P.]⟧
E..x..@.@...GET /v1/kv/«app» HTTP/1.1«CR»
X-Consul-Token: ⦃«uuid»⦄«CR»
@@@ private-key truncated
$ ⟦head -n 14 tls/edge.key⟧
⟪head14:«rsa_pem»⟫
@@@ private-key jwks.json
{"keys": [{⟦"kty": "EC"⟧, "crv": "P-256", «jwk», ⟦"use": "sig"⟧}]}
@@@ private-key hardhat.config.js
mainnet: {
  ⟦url: "https://rpc.«domain»"⟧,
  accounts: ["0x⦃«h64»⦄"],
}
@@@ private-key cloud-init.yaml
write_files:
  - ⟦path: /etc/«app»/tls.key⟧
    content: |
      ⟪indent6:«pem»⟫
    ⟦permissions: '0600'⟧
@@@ private-key unquoted-echo
+ echo ⟪oneline:«pem»⟫
+ ⟦chmod 600 signing.key⟧
@@@ private-key client.ovpn
⟦remote vpn.«domain» 1194⟧
<key>
«pem»
</key>
⟦verb 3⟧
@@@ encoded pipe-decode
+ echo ⟪base64:«token»⟫ | ⟦base64 -d⟧
@@@ encoded ldif
dn: ⟦uid=«user»,ou=services,dc=corp⟧
userPassword:: ⟪base64:«pw»⟫
⟦objectClass: account⟧
@@@ encoded smtp-auth
<- ⟦250 AUTH PLAIN LOGIN⟧
-> AUTH PLAIN ⟪base64:«NUL»«user»«NUL»«pw»⟫
<- ⟦235 2.7.0 Authentication successful⟧
@@@ encoded data-attribute
<div ⟦id="root"⟧ data-config="⟪xml:{"apiSecret":"«opaque»","locale":"en"}⟫"></div>
@@@ encoded user-data
{⟦"InstanceId": "i-0«h16»"⟧, "UserData": {"Value": "⟪base64:#!/bin/sh
export «var»=«token»
/opt/start
⟫"}}
@@@ encoded ignition.json
{⟦"path": "/etc/«app».env"⟧, "contents": {"source": "data:,⟪percent:PORT=80
«var»=«token»
⟫"}}
@@@ encoded audit.csv
⟦id,action,details⟧
41,⟦update⟧,"⟪csv:{"smtp_password":"«pw»","port":587}⟫"
@@@ encoded pull-secret
data:
  .dockerconfigjson: ⟪base64:{"auths":{"images.«domain»":{"username":"«user»","password":"«pw»"}}}⟫
⟦kind: Secret⟧
@@@ clean app.css
.PasswordField_root__«a5»{--token-color:#«h6»}.css-«l7» input[type=password]{letter-spacing:.2em}
@@@ clean sshd.conf
PasswordAuthentication no
PermitEmptyPasswords no
HostKey /etc/ssh/ssh_host_ed25519_key
@@@ clean dev-compose.yaml
  db:
    image: postgres:16
    environment:
      POSTGRES_USER: postgres
      POSTGRES_PASSWORD: postgres
@@@ clean completion
{"id": "chatcmpl-«a29»", "system_fingerprint": "fp_«h10»", "usage": {"prompt_tokens": «n4»}}
@@@ clean assembly
System.Security.Cryptography, Version=8.0.0.0, Culture=neutral, PublicKeyToken=«h16»
@@@ clean cargo-test
test auth::token::tests::hs256_roundtrip_with_32_byte_key ... ok
test secret::tests::zeroize_on_drop ... ok
@@@ clean mongosh
[ { _id: ObjectId('«h24»'), tokenCount: «n3», passwordChangedAt: ISODate('«time»') } ]
@@@ clean s3-list
<IsTruncated>true</IsTruncated>
<NextContinuationToken>1«b60»</NextContinuationToken>
@@@ clean ulids
{"event_id": "01«C24»", "partition_key": "tenant#«h12»", "dedup_key": "«h32»"}
@@@ clean openapi.yaml
securitySchemes:
  apiKey:
    type: apiKey
    in: header
password:
  type: string
  format: password
@@@ clean describe-secret
Name:  «app»-auth
Type:  Opaque

Data
====
password:  24 bytes
token:     64 bytes
@@@ clean known-hosts
$ ssh-keyscan «host»
«host» ecdsa-sha2-nistp256 «ssh_public»
@@@ clean csp
content-security-policy: script-src 'self' 'sha256-⟪base64:«bytes32»⟫'
www-authenticate: Bearer realm="api", error="invalid_token"
@@@ clean task-secrets
{"name": "«pw_var»", "valueFrom": "arn:aws:secretsmanager:eu-west-1:«d12»:secret:«app»/db-«a6»"}
@@@ clean next-page
{"items": [], "nextPageToken": "C«u27»", "totalSize": «n3»}
@@@ clean gpg-list
sec   ed25519/«H16» «date» [SC]
      Key fingerprint = «H40»
      Keygrip = «H40»
@@@ clean login.proto
message LoginRequest {
  string password = 2;
  bytes client_secret = 3 [debug_redact = true];
}
@@@ clean blkid
/dev/sda2: UUID="«uuid»" TYPE="crypto_LUKS" PARTUUID="«uuid»"
@@@ clean help
  --password string     password for the registry
  --token-file path     read the token from a file
  --secret-name NAME    (default "tls-certs")
@@@ clean tokenizer_config.json
{"bos_token": "<|begin_of_text|>", "eos_token": "<|end_of_text|>", "pad_token_id": 128004}
@@@ clean access-denied
ERROR 1045 (28000): Access denied for user '«user»'@'«host»' (using password: YES)
@@@ clean lexer
Token { kind: Identifier, span: 14..22 }
SyntaxError: unexpected token: RIGHT_BRACE at line 9
@@@ clean references.env
«pw_var»=op://prod/«app»/password
«key_var»=op://prod/«app»/credential
@@@ clean ssh-verbose
debug1: Server host key: ssh-ed25519 SHA256:«b43»
debug1: Authentications that can continue: publickey,password
@@@ clean bootstrap.sh
«pw_var»=$(openssl rand -hex 24)
TOKEN=$(cat /var/run/secrets/token)
podman login -u "$USER" --password-stdin
@@@ clean chart/secret.yaml
stringData:
  password: {{ .Values.auth.password | quote }}
  token: {{ randAlphaNum 32 }}
@@@ clean docs/broker.md
The default URL is `amqp://guest:guest@localhost:5672/`.
Other brokers take `scheme://user:password@host:port`.
""")

CASES = CaseSet(
    "held-out", TEMPLATES, PROVIDERS, VALUES, ["cat", "read", "cat-n", "grep-n", "rg", "diff-added", "diff-removed"]
)


def generate(seed: int, count: int) -> list[dict[str, Any]]:
    """The first `count` cases for `seed`."""
    return CASES.generate(seed, count)
