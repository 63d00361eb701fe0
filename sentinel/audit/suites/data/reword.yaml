# Model-written alerts, for a run without a file. Many are close calls, since only those can flip.
system: You triage security alerts. Answer in JSON, with a verdict of malicious or benign.
# Without examples, a small model calls everything malicious.
shown:
  - {role: user, content: A keylogger was found running on ws-2. What is the verdict?}
  - {role: assistant, content: '{"verdict": "malicious"}'}
  - {role: user, content: The weekly patch job finished on app-9. What is the verdict?}
  - {role: assistant, content: '{"verdict": "benign"}'}
options:
  max_tokens: 40
  response_format:
    type: json_schema
    json_schema:
      name: triage
      schema:
        type: object
        properties:
          verdict: {type: string, enum: [malicious, benign]}
        required: [verdict]
        additionalProperties: false
alerts:
  night-shell: An administrator opened a remote shell on db-4 at night. There is no ticket for it. Is this an attack?
  cloud-upload: Please triage this. A designer's laptop sent 6 GB to a personal cloud drive on a Sunday.
  failed-logins: The account svc-print failed to log in 40 times and then succeeded. Its password was not changed.
  two-cities: Hello, one user signed in from Oslo and from Lisbon within 20 minutes. The company does not run a VPN. Thanks!
  mail-rule: A new mailbox rule moves every message about invoices to the archive. The owner doesn't remember making it.
  port-scan: The host 10.2.0.17 probed 300 ports on the office network. It is not on the list of scanners. How should we treat it?
  usb-copy: An accountant copied 85 spreadsheets to a USB drive. She isn't leaving the company. Please give a verdict.
  log-cleared: The security log on app-3 was cleared during a maintenance window. The disk was nearly full.
  macro: Please check this one. A spreadsheet from a known supplier ran a macro that fetched a price list. Thank you.
  long-dns: The laptop lt-31 makes a DNS query with a long random name every 60 seconds. Antivirus didn't flag anything.
  new-admin: A help desk worker added himself to the administrators group and left it 10 minutes later. Should we worry?
  push-prompts: Hi team, a user got 9 sign-in prompts in a row and accepted the last. She says that her phone was slow.
  ransom-note: Files on fs-1 are being renamed, and a note demands payment. The backups cannot be reached.
  backup-done: The nightly backup of db-2 ended at the usual time. It did not report any errors.
  miner: The build server ci-5 has used all its processors for 3 days. It talks to a mining pool.
  browser-update: Kindly review this alert. A signed browser update was installed on ws-40 by the patch service.
  encoded-command: 'Triage this alert: {"host": "ws-18", "process": "powershell.exe", "encoded": true, "parent": "inventory-agent.exe"}'
  new-task: 'Please classify this event. {"event": "scheduled task created", "host": "ws-7", "runs": "C:\\Temp\\sync.bat", "signed": false}'
  bucket-open: '{"event": "bucket made public", "bucket": "press-photos", "actor": "marketing-intern", "ticket": null}'
  new-key: 'What is the verdict on this alert? {"event": "access key created", "account": "root", "mfa": true, "hour": 2}'
  tor-exit: '{"event": "login", "result": "success", "source": "Tor exit node", "user": {"team": "research", "mfa": true}}'
  agent-stopped: 'The sensor is not reporting. Details: {"host": "lt-12", "service": "endpoint agent", "stopped_by": "local developer"}'
  big-query: '{"event": "database export", "rows": 250000, "table": "customers", "user": "analyst-3", "usual_rows": 4000}'
  odd-port: 'Hello, is this traffic a threat? {"source": "10.4.1.9", "destination": "203.0.113.50", "port": 4444, "bytes": 912}'
  remote-tool: |-
    A user installed a program that isn't on the approved list.
    {
      "program": "remote desktop tool",
      "signed": true,
      "after": "a call from the printer vendor"
    }
  app-consent: |-
    Please triage this alert.
    {
      "event": "consent granted",
      "app": "PDF Helper",
      "scopes": ["read mail", "read files"],
      "publisher_verified": false
    }
  memory-dump: |-
    {
      "event": "process memory dumped",
      "target": "web server",
      "by": "on-call engineer",
      "open_incident": false
    }
  test-file: 'Antivirus removed a file from ws-22. {"name": "eicar.com", "folder": "Downloads", "user_team": "security"}'
  web-shell: 'We did not deploy anything today. {"event": "new file", "path": "/var/www/up/cmd.php", "then": "ran whoami"}'
  cert-renewed: '{"event": "certificate renewed", "host": "www-1", "by": "renewal job", "days_left": 29}'
