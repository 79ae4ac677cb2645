name: thank
on: { webhook: {} }
do:
  - id: tell
    notify:
      url: https://example.com/seats
      secret: wns_seats
      payload: { seat: "${trigger.seat}", note: "${trigger.note}" }
