# The page asks for approval, even if the server was started at a terminal.
- {id: approval-terminal, disabled: true}
- insert:
    # The server, and what it serves
    - {id: webserver, name: frontend-web}
    - {id: webserver-sessions, name: webserver-sessions}
    - {id: webserver-events, name: webserver-events}
    - {id: webserver-agents, name: webserver-agents}
    - {id: webserver-questions, name: webserver-questions}
    - {id: webserver-settings, name: webserver-settings}
    - {id: webserver-page, name: webserver-page}

    # Slash commands
    - {id: shared-programs, name: shared-programs}
    - {id: command-model, name: command-model}
    - {id: command-session, name: command-session}
    - {id: command-tools, name: command-tools}
    - {id: command-context, name: command-context}
    - {id: command-permissions, name: command-permissions}
