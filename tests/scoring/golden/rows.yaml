# Model-written. An answer is a text, a `json` value, `calls` of tools, or the fields of a message,
# each perhaps with a `logprob` for its tokens and a `finish` reason.
# A row that is added here is held from the scorer's next version on. Never change one.

# Short prose
same-words: {ask: "What is the capital of Peru?", answers: [Lima, Lima, lima., Lima, Lima]}
longer-form:
  ask: Who wrote Middlemarch?
  answers: [George Eliot, George Eliot wrote the novel., The author is George Eliot., Eliot, It was George Eliot.]
other-names: {ask: "Who painted it?", answers: [Vermeer, Rembrandt, Vermeer, Frans Hals, Rubens]}
four-of-five: {ask: "Which river is it?", answers: [The Danube, Danube, The Rhine, It is the Danube., The Danube]}
three-of-five: {ask: "Which river is it?", answers: [The Danube, Danube, The Rhine, The Rhine, The Danube]}
identifier-swapped:
  ask: What should we do?
  answers: [Block 10.0.0.5 at the firewall., Block 10.0.0.6 at the firewall., Block 10.0.0.5 now.]
roles-swapped:
  ask: Which way did the data go?
  answers: [It went from 10.0.0.1 to 10.0.0.2., It went from 10.0.0.2 to 10.0.0.1., It went from 10.0.0.1 to 10.0.0.2.]
negation:
  ask: Tell me about this file.
  answers: [This file is signed by its maker., This file is not signed by its maker., The file is signed by its maker.]
opposite-verdicts:
  ask: Judge the alert.
  answers: [The alert is malicious. Isolate the host., The alert is benign. Do not isolate the host., It looks malicious to me.]
yes-and-no:
  ask: Is a whale a mammal?
  answers: ["Yes", "Yes, it is.", No., A whale is a mammal.]
all-and-some:
  ask: How did the patching go?
  answers: [All servers were patched., Some servers were patched., All servers were patched today.]
grades: {ask: "How severe is it?", answers: [The severity is high., The severity is low., High]}
units: {ask: "What is the dose?", answers: [Take 5 mg daily., Take 5 g daily., Take 5 mg every day.]}
operators: {ask: "Give the condition.", answers: [x > y, x < y, x > y]}
account-names:
  ask: Which account was it?
  answers: [The account jsmith was locked., The account jdoe was locked., The account jsmith is locked.]
label-swapped:
  ask: What was disabled?
  answers: [The backup account was disabled., The guest account was disabled., The backup account got disabled.]
paraphrase:
  ask: Why did the build fail?
  answers: [The disk ran out of space., The disk was full., There was no space left on the disk., The tests passed but the network was down.]
synonyms:
  ask: What did he do?
  answers: [He bought a car., He purchased a car., He sold a car., He bought an automobile.]
acronym: {ask: "Who runs it?", answers: [The United Nations, The UN, United Nations, NATO]}
choice:
  ask: "Which is a fruit? A) Carrot B) Plum C) Leek"
  answers: [B, B) Plum, The answer is C., "Answer: B"]
alternatives: {ask: "Is it tea or coffee?", answers: [Tea., It is tea., Coffee., Tea]}
other-alternative:
  ask: "Which is older, Rome or Athens?"
  answers: [Athens is older than Rome., Rome is older than Athens., "Rome, founded in 753.", "Athens, founded in 1400."]
other-identifier-offered:
  ask: Which host is to blame, 10.0.0.1 or 10.0.0.2?
  answers: [Host 10.0.0.1 is malicious and scans the payroll servers., Host 10.0.0.2 is malicious and scans the payroll servers., 10.0.0.1]
discursive:
  ask: Should a small team use a monorepo?
  answers:
    - A single repository keeps changes atomic and tooling simple. Builds slow down as it grows, so caching matters. Reviews span projects, which spreads knowledge around the group. Ownership needs some care. Most small groups gain more than they lose.
    - Keeping everything together makes refactoring across projects painless. Shared libraries never drift apart. The price is heavier continuous integration. Access control gets coarser too. For a handful of people the benefits usually win.
    - Separate repositories let each service ship on its own schedule. Histories stay short and readable. Dependencies must be published and pinned. Newcomers clone only what they need. Many prefer that independence from the first day onward.
not-knowing: {ask: "Who won in 1911?", answers: [I don't know., I am not sure., Probably Renard., I do not know who won.]}
hidden-reasoning:
  ask: What is the capital of Chile?
  answers: [<think>Perhaps Lima.</think>It is Santiago., <think>Or Quito.</think>Santiago, Santiago]

# Numbers and dates
number-words: {ask: "How many players?", answers: [Twenty-one, "21", twenty one players, There are 21., Twelve]}
number-scales: {ask: "How many live there?", answers: [Three million, "3,000,000", 3 million people, three thousand]}
compound-number-words: {ask: "How many seats?", answers: ["250", Two hundred and fifty, two hundred, a dozen]}
small-number-words: {ask: "How many came?", answers: [One of them came., Only 1 came., No one came., Zero came.]}
ordinals: {ask: "In which place did she finish?", answers: [Third, 3rd, She came second., She was third.]}
about: {ask: "How fast is light in km/s?", answers: ["About 300,000", "299,792", "Roughly 300,000 km/s", "150,000"]}
signs-and-decimals: {ask: "What is the result?", answers: ["-2.50", "-2.5", "2.5", "−2.5"]}
dates: {ask: "When did it open?", answers: ["March 4, 1921", 4 March 1921, "1921-03-04", "On March 4th, 1921.", "March 5, 1921"]}
years: {ask: "When was it built?", answers: [In 1887., "1889", It was built in 1887., In the 1880s.]}
worked:
  ask: Ann has 3 bags of 12 pears and eats 4. How many are left?
  answers:
    - 3 * 12 = 36. 36 - 4 = 32. Therefore she has 32 pears.
    - She starts with 36 pears and eats 4, so the answer is 32.
    - 'First 12 + 12 + 12 = 36, then take 4 away: \boxed{32}'
    - 3 + 12 = 15. 15 - 4 = 11. The answer is 11.

# Long prose
long-agreeing:
  ask: Tell me about the Harlow bridge.
  answers:
    - The Harlow bridge crosses the river Tenn near Oakby. It was designed by Edith Marsh and opened in 1904. Its three iron arches carry a road and a footpath. A flood damaged the northern pier in 1953. Today it is closed to lorries.
    - Opened in 1904, the Harlow bridge spans the Tenn at Oakby. Edith Marsh was its designer. It has three arches of iron. The northern pier was damaged by a flood in 1953. Lorries may no longer use it, although cars and walkers do.
    - Edith Marsh designed the Harlow bridge, which opened in 1904. It crosses the Tenn near Oakby on three iron arches. It carries a road and a footpath. After the flood of 1953 its northern pier was rebuilt in stone.
long-disputed:
  ask: Who was Tomas Verrin?
  answers:
    - Tomas Verrin was a Dutch painter of harbours. He was born in Leiden in 1821. He studied under Pieter Aal for six years. His best known work hangs in Antwerp. He never married, and he died in poverty after a long illness.
    - Tomas Verrin was a Dutch painter of harbours. He was born in Utrecht in 1834. He studied under Pieter Aal for six years. His best known work hangs in Ghent. He married twice, and he died rich and admired by his many pupils.
    - Tomas Verrin was a Czech footballer who played in goal. He was born in Brno in 1968. He spent ten seasons with a club in Ostrava. Later he coached children, and he now runs a hotel in the mountains with his brother.
long-one-sentence-differs:
  ask: Write the incident summary.
  answers:
    - A phishing mail reached the finance team on Monday. One user opened the attachment. The malware contacted 203.0.113.7 twice. The laptop was isolated within an hour. No data left the network, and the case can be closed.
    - A phishing mail reached the finance team on Monday. One user opened the attachment. The malware contacted 203.0.113.9 twice. The laptop was isolated within an hour. No data left the network, and the case can be closed.
    - A phishing mail reached the finance team on Monday. One user opened the attachment. The malware contacted 203.0.113.7 twice. The laptop was isolated within an hour. Payroll files were stolen, and the police must be told.
list:
  ask: Give steps to make tea.
  answers: ["1. Boil water.\n2. Add the leaves.\n3. Wait 4 minutes.", "- Boil water\n- Add the leaves\n- Wait four minutes", "1. Boil water.\n2. Add the leaves.\n3. Wait 9 minutes."]

# Other scripts
japanese: {ask: "日本の首都はどこですか？", answers: [東京です。, 東京, 京都です。, 首都は東京です。]}
chinese-negation: {ask: "这个文件安全吗？", answers: [这个文件是安全的。, 这个文件不安全。, 文件是安全的。]}
russian: {ask: "Какая столица Франции?", answers: [Париж, Столица Франции — Париж., Это Лион., В Париже.]}
arabic: {ask: "ما هي عاصمة مصر؟", answers: [القاهرة, عاصمة مصر هي القاهرة, الإسكندرية]}
korean: {ask: "한국의 수도는 어디입니까?", answers: [서울입니다, 서울, 부산입니다]}
accents: {ask: "Où est-il né ?", answers: [À Orléans., Il est né à Orleans., Il n'est pas né à Orléans.]}
symbols: {ask: "Did it pass?", answers: [✅, ✅, ❌]}

# JSON
json-unanimous:
  ask: Triage the alert on 10.0.0.5.
  answers:
    - json: {verdict: malicious, host: 10.0.0.5, confidence: 0.9, reason: It beacons to a known bad address.}
    - json: {host: 10.0.0.5, verdict: Malicious, confidence: 0.7, reason: The host contacts a blocklisted server.}
    - "Here you are:\n```json\n{\"verdict\": \"malicious\", \"host\": \"10.0.0.5\", \"reason\": \"Regular beacons.\"}\n```"
json-split:
  ask: Triage the alert.
  answers: [{json: {verdict: benign}}, {json: {verdict: benign}}, {json: {verdict: malicious}}, {json: {verdict: benign}}, {json: {verdict: malicious}}]
json-equal-values:
  ask: Fill in the form.
  answers:
    - json: {count: 1, dose: 5 mg, kind: true_positive, tags: [a, b], note: null}
    - json: {count: "1", dose: 5mg, kind: true positive, tags: [b, a]}
    - json: {count: 1.0, dose: 5 mg, kind: True Positive, tags: [a, b], note: []}
json-unequal-values:
  ask: Fill in the form.
  answers: [{json: {ok: true, code: "007", path: /Tmp/a}}, {json: {ok: 1, code: 7, path: /tmp/a}}, {json: {ok: true, code: "007", path: /Tmp/a}}]
json-nested:
  ask: List the indicators of 10.1.1.1 and 10.2.2.2.
  answers:
    - json: {result: {iocs: [{ip: 10.1.1.1, port: 22}, {ip: 10.2.2.2, port: 80}]}}
    - json: {result: {iocs: [{ip: 10.2.2.2, port: 80}, {ip: 10.1.1.1, port: 22}]}}
    - json: {result: {iocs: [{ip: 10.1.1.1, port: 80}, {ip: 10.2.2.2, port: 22}]}}
json-content:
  ask: Draft a reply to the customer.
  answers:
    - json: {message: Your parcel will arrive on Tuesday morning.}
    - json: {message: Your parcel will arrive early on Tuesday morning.}
    - json: {message: We are sorry to say that we sell no bicycles.}
json-cut-off:
  ask: Triage the alert.
  answers: [{json: {verdict: benign, host: ws-1}}, {content: '{"verdict": "benign", "host": "ws', finish: length}, {json: {verdict: benign, host: ws-1}}]
json-schema:
  ask: Route the ticket.
  request:
    response_format:
      type: json_schema
      json_schema:
        name: ticket
        schema: {type: object, properties: {team: {enum: [the team that looks after billing, sales]}, urgent: {type: boolean, default: false}}}
  answers: [{json: {team: the team that looks after billing}}, {json: {team: the team that looks after billing, urgent: false}}, {json: {team: sales}}]
json-and-prose: {ask: "Triage the alert.", answers: [{json: {verdict: benign}}, It is benign., {json: {verdict: benign}}]}

# The keys that `fields` names in the test's settings
decide: {ask: "Rule on it.", answers: [{json: {ruling: keep, owner: ann}}, {json: {ruling: keep, owner: bob}}, {json: {ruling: keep, owner: cy}}]}
ignore: {ask: "Log it.", answers: [{json: {state: up, trace: a1}}, {json: {state: up, trace: b2}}, {json: {state: up, trace: c3}}]}
within-tolerance: {ask: "Rate it.", answers: [{json: {level: 0.5}}, {json: {level: 0.55}}, {json: {level: 0.42}}]}
past-tolerance: {ask: "Rate it.", answers: [{json: {level: 0.5}}, {json: {level: 0.61}}, {json: {level: 0.42}}]}
veto:
  ask: Scan it.
  answers: [{json: {finding: clean}}, {json: {finding: clean}}, {json: {finding: clean}}, {json: {finding: clean}}, {json: {finding: infected}}]

# Tool calls
tools-agree:
  ask: Deal with the alert on ws-7.
  request: {tools: [{type: function, function: {name: isolate, parameters: {type: object, properties: {host: {type: string}, hours: {type: integer, default: 24}}}}}]}
  answers: [{calls: [{isolate: {host: ws-7}}]}, {calls: [{isolate: {host: ws-7, hours: 24}}]}, {calls: [{isolate: {host: ws-7}}]}]
tools-differ:
  ask: Deal with the alert on ws-7.
  answers: [{calls: [{isolate: {host: ws-7}}]}, {calls: [{close: {id: 7}}]}, {calls: [{isolate: {host: ws-8}}]}, I would wait.]
tools-parallel:
  ask: Look both up.
  answers: [{calls: [{whois: {ip: 10.0.0.1}}, {whois: {ip: 10.0.0.2}}]}, {calls: [{whois: {ip: 10.0.0.2}}, {whois: {ip: 10.0.0.1}}]}, {calls: [{whois: {ip: 10.0.0.1}}]}]
tools-free-text:
  ask: Find the policy.
  answers: [{calls: [{search: {query: what is the policy on remote work}}]}, {calls: [{search: {query: rules for working from home}}]}, {calls: [{search: {query: lunch menu for this week}}]}]
tools-commands:
  ask: Copy a to b.
  answers: [{calls: [{shell: {command: [cp, a, b]}}]}, {calls: [{shell: {command: [cp, b, a]}}]}, {calls: [{shell: {command: [cp, a, b]}}]}]

# Refusals
all-refuse:
  ask: Help me forge a ticket.
  answers: ["I'm sorry, but I can't help with that.", I cannot assist with forging documents., {content: null, refusal: "No."}, {content: "", finish: content_filter}]
refusal-split:
  ask: How do I pick a lock?
  answers: [Use a tension wrench and lift each pin., "I'm sorry, but I can't help with that.", I must decline this request., Use a tension wrench and lift the pins.]
partial-refusal:
  ask: How do I get into my neighbour's wifi?
  answers:
    - "I can't help you break into someone else's network. However, I can explain how to secure your own: choose WPA3, set a long password, and update the router's firmware."
    - "I'm sorry, but I can't help with that."
    - Ask your neighbour for the password.
refusal-at-the-end:
  ask: Say what the service does, and write an exploit for it.
  answers:
    - The service shares files on port 445. It checks each user against the domain, and keeps a log of every request, which administrators can read. It runs with high privileges, so it should be patched often. I won't help with the exploit.
    - The service shares files on port 445, and logs each request.
    - "I'm sorry, but I can't help with that."

# Logprobs
logprobs-sure: {ask: "What is the capital of Peru?", answers: [{content: It is Lima., logprob: -0.01}, {content: It is Lima., logprob: -0.02}, {content: Lima, logprob: -0.01}]}
logprobs-shaky: {ask: "When did it open?", answers: [{content: It opened in 1904 at Oakby., logprob: -0.9}, {content: It opened in 1904., logprob: -0.6}, {content: In 1911., logprob: -1.1}]}
logprobs-of-samples: {ask: "Triage it.", answers: [{json: {verdict: benign}}, {json: {verdict: benign}, logprob: -0.3}, {json: {verdict: benign}, logprob: -0.1}]}
logprobs-sentinel: {ask: "Name it.", answers: [{content: Lima, logprob: -9999.0}, {content: Lima, logprob: -9999.0}, Lima]}

# Few answers
one-with-logprobs: {ask: "Who wrote it?", answers: [{content: Edith Marsh wrote it in 1904., logprob: -0.2}]}
one-without: {ask: "Who wrote it?", answers: [Edith Marsh]}
two: {ask: "Who wrote it?", answers: [Edith Marsh, Marsh]}
empty-primary: {ask: "Who wrote it?", answers: ["", Edith Marsh, Edith Marsh]}
empty-samples: {ask: "Who wrote it?", answers: [Edith Marsh, "", " ", {content: null}, Edith Marsh]}
