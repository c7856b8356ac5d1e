definition: order.json
scenarios:
  - name: A paid order is shipped and delivered
    mocks:
      commands:
        example.charge: {code: CHARGED, set: {chargeId: ch_1}}
    steps:
      - send: Pay
        expect: {state: paid, context: {chargeId: ch_1}, executed: {example.notify: 1}}
      - send: Ship
      - send: Deliver
    expect: {state: delivered, executed: {example.charge: 1, example.ship: 1}}

  - name: A paid order is refunded
    steps:
      - send: Pay
      - send: Refund
    expect: {state: refunded, executed: {example.refund: 1}}

  - name: An order that nobody pays for expires
    steps:
      - advance: {seconds: 119}
        expect: {state: awaiting payment}
      - advance: {seconds: 1}
    expect: {state: cancelled, executed: {example.charge: 0}}

  - name: After a declined card, the customer goes back and cancels
    mocks:
      commands:
        example.charge: {ok: false, code: DECLINED}
    steps:
      - send: Pay
        expect: {state: payment failed, outcome: failure}
      - send: Retry
      - send: Cancel
    expect: {state: cancelled, executed: {example.notify: 0}}

  - name: A gateway that does not answer changes nothing, and a declined order is given up
    mocks:
      commands:
        example.charge:
          - {raises: The payment gateway did not answer.}
          - {ok: false, code: DECLINED}
    steps:
      - send: Pay
        expect: {state: awaiting payment, error: did not answer}
      - send: Pay
        expect: {state: payment failed}
      - advance: deadline
    expect: {state: cancelled}
