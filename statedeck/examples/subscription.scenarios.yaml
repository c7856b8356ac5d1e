definition: subscription.json
scenarios:
  - name: A trial that is cancelled costs nothing
    steps:
      - send: Cancel
    expect: {state: cancelled, executed: {example.charge: 0}}

  - name: A subscription is charged at each renewal until it is cancelled
    steps:
      - advance: deadline
        expect: {state: active, executed: {example.charge: 1}}
      - advance: {minutes: 10}
        expect: {state: active, executed: {example.charge: 3}}
      - send: Cancel
    expect: {state: cancelled}

  - name: A card that stays declined lets the subscription lapse
    mocks:
      commands:
        example.charge: {ok: false, code: DECLINED}
    steps:
      - advance: deadline
        expect: {state: past due, outcome: failure}
      - send: Retry
        expect: {state: past due, executed: {example.notify: 2}}
      - advance: {minutes: 3}
    expect: {state: lapsed}
