workflow: hello.yml
defaults:
  trigger:
    webhook: { question: "Why is the sky blue?" }
  mocks:
    answer: { output: { text: Air scatters blue light the most. } }
cases:
  - name: the answer is posted
    expect:
      status: succeeded
      steps:
        answer: { input: { prompt: "Why is the sky blue?" } }
        reply: { input: { payload: { text: Air scatters blue light the most. } } }

  - name: a failed post is tried again
    mocks:
      reply: [{ error: connection reset }, { output: { status: 200 } }]
    expect:
      status: succeeded
      steps:
        reply: { calls: 2 }
