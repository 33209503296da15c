# Check this file with `n8nctl trigger validate`. Relative paths start at its folder.
# Run it with `n8nctl trigger serve`, or from cron: `n8nctl trigger export --to crontab`.
version: 1
concurrency: 2

sources:
  # Fire it with: n8nctl trigger run hello --payload '{"name":"you"}'
  - id: hello
    kind: procedure
    command: echo "Got $N8NCTL_TRIGGER_PAYLOAD"

  # - id: nightly-report
  #   kind: schedule
  #   cron: "0 9 * * *"
  #   timezone: Europe/Berlin
  #   sink: { kind: workflow, instance: prod, workflow: Daily report }

  # POST /hook/ci, with the token in the header x-trigger-token
  # - id: ci
  #   kind: webhook
  #   tokenEnv: CI_HOOK_TOKEN
  #   retry: { attempts: 3 }
  #   sink: { kind: http, url: "https://router.example.com/events" }

  # - id: inbox
  #   kind: watch
  #   path: ./inbox
  #   sink: { kind: session, host: claude-code, prompt: "Sort these files: {{payload}}" }

  # - id: tests
  #   kind: procedure
  #   every: 6h
  #   quietHours: { from: "22:00", to: "07:00" }
  #   cwd: ~/project
  #   command: npm test
  #   onFailure: { kind: session, host: codex, cwd: ~/project, prompt: "Triage: {{payload}}" }
