"""Replies in the shapes that the Hub's CLI documents."""


def connection(id, provider, status="active"):
    return {
        "id": id,
        "providerId": provider,
        "displayName": "Private Name",
        "accountDisplay": "private-account",
        "scopes": ["private-scope"],
        "status": status,
        "health": "healthy",
    }


def source(provider, count):
    return {
        "sourceId": provider,
        "providerId": provider,
        "displayName": "Private Name",
        "toolCount": count,
    }


def listed(path, policy="allow"):
    """A tool as `tools search` gives it."""
    provider = path.partition(".")[0]
    return {"path": path, "providerId": provider, "description": "Does it", "policyState": policy}


def described(path, policy="allow", **properties):
    schema = {"type": "object", "required": list(properties), "properties": properties}
    return {**listed(path, policy), "inputSchema": schema}


def policy(connection, path, decision):
    return {"id": "pol_1", "connectionId": connection, "actionPath": path, "decision": decision}


def error(code):
    return {"error": {"code": code, "message": "It went wrong", "status": 400}}
