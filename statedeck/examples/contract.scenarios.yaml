definition: contract.json
scenarios:
  - name: A contract is signed once both reviews have ended
    mocks:
      guards: {example.withinLimit: true}
    steps:
      - send: Answer
      - send: Clear
        expect: {state: review, activeStates: [reading, cleared]}
      - send: ApproveTerms
        expect: {state: signing}
      - send: Sign
    expect: {state: signed}

  - name: A revision sends both reviews back
    mocks:
      guards: {example.withinLimit: false}
    steps:
      - send: RequestChanges
      - send: Answer
      - send: Revise
        expect: {activeStates: [reading, questionnaire]}
      - send: ApproveTerms
      - send: Answer
      - send: Clear
        expect: {outcome: guard-rejected}
      - send: AcceptRisk
    expect: {state: signing}

  - name: A contract that was on hold goes on where it was
    steps:
      - send: ApproveTerms
      - send: Answer
      - send: Hold
        expect: {timers: {Remind: false, Escalate: false}}
      - send: Resume
        expect: {activeStates: [terms approved, assessing]}
      - send: AcceptRisk
    expect: {state: signing}

  - name: Reminders do not hold off the escalation
    steps:
      - advance: {minutes: 12}
        expect: {fired: [Remind, Remind]}
      - send: Answer
        expect: {timers: {Remind: {minutes: 3}, Escalate: {minutes: 18}}}
      - advance: {timer: Escalate}
        expect: {state: escalated}
      - send: Resume
      - send: Withdraw
    expect: {state: withdrawn}

  - name: A contract is withdrawn while it is on hold
    steps:
      - send: Hold
      - send: Withdraw
    expect: {state: withdrawn}

  - name: A contract is withdrawn once it is escalated
    steps:
      - send: Escalate
      - send: Withdraw
    expect: {state: withdrawn}

  - name: A contract is withdrawn before it is signed
    start:
      state: [terms approved, assessing]
    steps:
      - send: AcceptRisk
      - send: Withdraw
    expect: {state: withdrawn}
