definition: transfer.json
scenarios:
  - name: A transfer clears
    steps:
      - advance: deadline
    expect: {state: cleared}

  - name: A transfer is recalled before it clears
    steps:
      - send: Recall
    expect: {state: recalled}

  - name: The bank refuses
    mocks:
      commands:
        example.sendMoney: {ok: false, code: ACCOUNT_CLOSED}
    expect: {state: refused}
