definition: payout.json
children: [transfer.json]
scenarios:
  - name: A flaky bank is tried again, and then everyone is paid
    start:
      context:
        sellers: &sellers
          - {name: Birch & Co, amount: 120, bank: steady}
          - {name: Kiln Works, amount: 45, bank: flaky}
      mocks:
        commands:
          example.sendMoney: [{}, {raises: The bank did not answer}]
      expect: {state: paying, error: did not answer, children: {sent: 1, sending: 1}}
    steps:
      - advance: deadline
        child: 2
        expect: {children: {sent: 2}, executed: {example.sendMoney: 3}}
      - advance: {minutes: 2}
    expect: {state: paid, context: {unpaid: []}}

  - name: A recalled transfer leaves its seller unpaid
    start:
      context: {sellers: *sellers}
    steps:
      - send: Recall
        child: 2
      - end: cleared
    expect: {state: partly paid, context: {unpaid: [Kiln Works]}}

  - name: A payout that an operator reconciles early is only partly paid
    start:
      context: {sellers: *sellers}
    steps:
      - send: Reconcile
    expect: {state: partly paid}

  - name: A payout gives up on transfers that never end
    start:
      context: {sellers: *sellers}
      mocks:
        commands:
          startTransfers: {standIns: true}
    steps:
      - advance: deadline
    expect: {state: abandoned}
