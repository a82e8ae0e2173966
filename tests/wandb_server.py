"""A stand-in for W&B's server on loopback. It answers the real client, and keeps all that it is sent."""

import gzip
import json
import re
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml

KEY, ENTITY = "k" * 40, "team"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _body(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body
        self.server.received.append(body)
        return body

    def _answer(self, value, status=200):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.server.received.append(self.path.encode())
        self._answer({})

    def do_PUT(self):
        self.server.files[self.path.removeprefix("/upload/")] = self._body()
        self._answer({})

    def do_POST(self):
        body = self._body()
        if self.path.endswith("/file_stream"):
            self.server.stream(self.path.split("/")[-2], json.loads(body))
            return self._answer({"exitcode": None, "limits": {}})
        if self.path != "/graphql":
            return self._answer({})
        request = json.loads(body)
        name = re.search(r"(?:query|mutation)\s+(\w+)", request["query"])[1]
        if name in self.server.refused:
            return self._answer({"errors": [{"message": "permission denied"}]}, 403)
        self.server.operations.append(name)
        answer = getattr(self.server, f"on_{name}", lambda _: {})
        self._answer({"data": answer(request.get("variables") or {})})


class WandbServer(ThreadingHTTPServer):
    """The `on_` methods answer the client's GraphQL operations, by their names."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.runs = defaultdict(lambda: {"config": {}, "history": [], "summary": {}})
        self.received, self.operations, self.views, self.committed, self.refused = [], [], [], [], set()
        self.files, self.artifacts, self.sweep, self.trials = {}, [], None, []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def stream(self, run_id, message):
        run, files = self.runs[run_id], message.get("files", {})
        run["history"] += map(json.loads, files.get("wandb-history.jsonl", {}).get("content", []))
        for line in files.get("wandb-summary.json", {}).get("content", []):
            run["summary"] = json.loads(line)
        if message.get("complete"):
            run["exit_code"] = message["exitcode"]

    def artifact_files(self, kind):
        [number] = [number for number, one in enumerate(self.artifacts) if one["artifactTypeName"] == kind]
        assert str(number) in self.committed
        start = f"artifact/{number}/"
        return {name.removeprefix(start): body for name, body in self.files.items() if name.startswith(start)}

    def on_Viewer(self, _):
        user = {"id": "1", "entity": ENTITY, "username": "user", "email": "", "name": ""}
        user["flags"] = json.dumps({"code_saving_enabled": True})
        return {"viewer": user | {"admin": False, "deletedAt": None, "teams": {"edges": []}, "apiKeys": {"edges": []}}}

    on_GetViewer = on_GetDefaultEntity = on_Viewer

    def on_ServerFeaturesQuery(self, _):
        return {"serverInfo": {"features": []}}

    def on_UpsertBucket(self, given):
        name = given.get("name") or given["id"]
        run = self.runs[name]
        run |= {key: value for key, value in given.items() if value and key != "config"}
        run["config"] |= {key: one["value"] for key, one in json.loads(given.get("config") or "{}").items()}
        project = {"id": "1", "name": run["project"], "entity": {"id": "1", "name": ENTITY}}
        bucket = {"id": name, "name": name, "displayName": run.get("displayName"), "project": project}
        return {"upsertBucket": {"bucket": bucket | {"sweepName": run.get("sweep")}, "inserted": True}}

    def on_RunStoppedStatus(self, _):
        return {"project": {"run": {"stopped": False}}}

    def on_CreateRunFiles(self, given):
        files = [{"name": name, "uploadUrl": f"{self.url}/upload/{given['run']}/{name}"} for name in given["files"]]
        return {"createRunFiles": {"runID": given["run"], "uploadHeaders": [], "files": files}}

    def on_ArtifactType(self, _):
        return {"project": {"artifact": None}}

    def on_CreateArtifact(self, given):
        self.artifacts.append(given["input"])
        artifact = {"id": str(len(self.artifacts) - 1), "state": "PENDING", "artifactSequence": {}}
        return {"createArtifact": {"artifact": artifact}}

    def on_CreateArtifactManifest(self, given):
        file = {"id": "1", "uploadUrl": f"{self.url}/upload/manifest/{given['artifactID']}", "uploadHeaders": []}
        return {"createArtifactManifest": {"artifactManifest": {"id": "1", "file": file}}}

    def on_CreateArtifactFiles(self, given):
        nodes = [
            {"uploadUrl": f"{self.url}/upload/artifact/{one['artifactID']}/{one['name']}", "uploadHeaders": []}
            | {"artifact": {"id": one["artifactID"]}}
            for one in given["input"]["artifactFiles"]
        ]
        return {"createArtifactFiles": {"files": {"edges": [{"node": node} for node in nodes]}}}

    def on_CommitArtifact(self, given):
        self.committed.append(given["artifactID"])
        return {"commitArtifact": {"artifact": {"id": given["artifactID"], "digest": ""}}}

    def on_UpsertView2(self, given):
        self.views.append(given)
        return {"upsertView": {"view": {"id": "1", "name": given["name"]}, "inserted": True}}

    def on_ArtifactByID(self, given):
        sequence = {
            "__typename": "ArtifactSequence",
            "name": "model",
            "project": {"id": "1", "internalId": "1", "name": "p", "entity": {"name": ENTITY}},
        }
        blank = dict.fromkeys(["description", "metadata", "historyStep", "commitHash", "updatedAt"])
        counts = dict.fromkeys(["versionIndex", "ttlDurationSeconds", "size", "fileCount"], 0)
        known = {"__typename": "Artifact", "id": given["id"], "state": "COMMITTED", "artifactSequence": sequence}
        rest = {"artifactType": {"name": "model"}, "ttlIsInherited": True, "digest": "", "createdAt": ""}
        return {"artifact": blank | counts | known | rest | {"tags": [], "aliases": []}}

    def on_UpsertSweep(self, given):
        self.sweep = given["config"]
        project = {"id": "1", "name": given["projectName"], "entity": {"id": "1", "name": ENTITY}}
        return {"upsertSweep": {"sweep": {"name": "sweep1", "project": project}, "configValidationWarnings": []}}

    def on_SweepWithRuns(self, _):
        return {"project": {"sweep": {"name": "sweep1", "config": self.sweep, "runs": {"edges": []}}}}

    def on_CreateAgent(self, _):
        return {"createAgent": {"agent": {"id": "agent1"}}}

    def on_Heartbeat(self, given):
        """Hands an idle agent the next of `trials`, which are parameters by name."""
        commands = []
        if self.trials and not json.loads(given["runState"]):
            arguments = {key: {"value": value} for key, value in self.trials.pop(0).items()}
            program = yaml.safe_load(self.sweep)["program"]
            commands = [{"type": "run", "run_id": f"trial{len(self.trials)}", "program": program, "args": arguments}]
        return {"agentHeartbeat": {"agent": {"id": "agent1"}, "commands": json.dumps(commands)}}
