definition: approval.json
scenarios:
  - name: A small request is noted and approved
    start:
      expect: {state: in review, context: {amount: 100}, executed: {example.notify: 1}}
    mocks:
      guards: {example.withinLimit: true}
    steps:
      - send: AddNote
        subject: {note: Checked}
        expect: {state: in review}
      - send: Approve
    expect: {state: approved}

  - name: A request is rejected
    steps:
      - send: Reject
    expect: {state: rejected}

  - name: A large request is approved only once it is escalated
    start:
      context: {amount: 501}
    mocks:
      guards: {example.withinLimit: false}
    steps:
      - send: Approve
        expect: {state: in review, outcome: guard-rejected}
      - advance: deadline
        expect: {state: escalated}
      - send: Approve
    expect: {state: approved}

  - name: An escalated request has a reminder every ten minutes until it is rejected
    steps:
      - advance: {minutes: 21}
        expect: {state: escalated, executed: {example.notify: 3}}
      - send: Reject
    expect: {state: rejected}
