// The operator's buttons. Each says what it will cause, and asks once more before it is sent.
import { change } from './console-api.js';
import { element, labelled, notify } from './console-dom.js';

function choicesForCall(call) {
  const standing = call.steps.filter((step) => !step.isUndo).map((step) => step.name).join(', ');
  if (call.state === 'DONE') {
    return [{
      action: 'free',
      label: 'Let it run again',
      effect: 'idem forgets this finished call, and a retry with its key takes effect a second time. Take back what the call has done first.',
      done: 'The call was freed.',
    }];
  }
  return [
    {
      action: 'finish',
      label: 'Finish now',
      effect: 'The finisher retries the call within a few seconds. A finished step is not run again.',
      done: 'The finisher will retry the call within a few seconds. Refresh to see how that has ended.',
    },
    call.state !== 'HELD' && {
      action: 'hold',
      label: 'Hold',
      effect: 'The finisher and all retries stop until you decide. Hold a call before you refund it by hand.',
      done: 'The call is on hold.',
    },
    call.state !== 'UNFINISHED' && {
      action: 'resume',
      label: 'Let it go on',
      effect: 'You have checked that nothing but its steps has happened, and that you have refunded none of them. A retry goes on after the finished steps, and does everything else again.',
      done: 'The call may go on.',
    },
    {
      action: 'settle',
      label: 'It happened',
      question: 'The whole call happened',
      effect: 'The whole call has taken effect, its booking too. It never runs again, so whatever is missing stays missing.',
      done: 'The call is done.',
      // Without this, a retry of a method that returns nothing would be refused.
      result: call.resultType === 'void' ? 'null' : undefined,
    },
    {
      action: 'free',
      label: 'It did not happen',
      question: 'Nothing of the call happened',
      effect: 'Nothing of the call stands. idem forgets it, and a retry runs from the start.'
        + (standing && ` These steps then run again under new keys, so make sure that they are taken back: ${standing}.`),
      done: 'The call was freed.',
    },
  ];
}

/** What "it happened" and "it did not happen" cause, which depends on what the step is. */
function effectsOnStep(step) {
  if (step.next?.code === 'LEFT_OVER') {
    return [
      'You have accounted for the step’s effect. Its call is done, so the step only leaves the list.',
      'The provider has not done it, or you have taken it back. Its call is done, so the step only leaves the list.',
    ];
  }
  if (step.isUndo) {
    return [
      'The provider has taken the step back. The undo is not sent again.',
      'The provider has not taken the step back. The finisher or the client’s next retry sends the undo again, with the same key.',
    ];
  }
  return [
    'The provider has done it. The step is not sent again, and a retry of its call goes on with the result that you give.',
    'The provider has not done it. The finisher or the client’s next retry sends the step again under a new key, and so may charge. If you have refunded, decide about the whole call instead.',
  ];
}

function choicesForStep(step) {
  const isDone = step.state === 'DONE';
  const [happened, didNotHappen] = effectsOnStep(step);
  return [
    {
      action: 'settle',
      label: isDone ? 'Replace its result' : 'It happened',
      effect: happened,
      done: 'The step is done.',
      needsResult: (isDone || Boolean(step.resultType)) && step.next?.code !== 'LEFT_OVER',
    },
    {
      action: 'free',
      label: isDone ? 'Let it run again' : 'It did not happen',
      effect: didNotHappen,
      done: 'The step was freed.',
    },
  ];
}

export function actionsFor(call, page) {
  const choices = (call.isStep ? choicesForStep(call) : choicesForCall(call))
    .filter((choice) => choice && call.actions.includes(choice.action));
  const hasStepInDoubt = call.steps.some((step) => step.state === 'IN_DOUBT');
  return element('section', { className: 'actions' },
    element('h2', {}, 'What you can do'),
    hasStepInDoubt && element('p', {}, 'A step is in doubt. Look its key up at the provider, and answer for that step in the time line first.'),
    choices.length ? choices.map((choice) => offer(choice, call, page)) : 'Nothing, until the call has ended.');
}

export function stepActionsFor(step, page) {
  return element('div', { className: 'actions' }, choicesForStep(step).map((choice) => offer(choice, step, page)));
}

function offer(choice, record, page) {
  const effect = element('p', { id: `${choice.action}-${record.id}` }, choice.effect);
  const button = element('button', { name: choice.action, onclick: () => confirm(choice, record, page) }, choice.label);
  button.setAttribute('aria-describedby', effect.id);
  return element('div', { className: 'offer' }, button, effect);
}

function confirm(choice, record, page) {
  const problem = element('p', { className: 'problem', role: 'alert' });
  const send = element('button', { className: 'primary' }, 'Confirm');
  const form = element('form', { onsubmit: submit },
    element('h2', { id: 'question' }, choice.question ?? choice.label),
    element('p', {}, choice.effect),
    choice.action === 'settle' && record.resultType !== 'void' && resultField(choice, record),
    labelled('Reason, for the log (optional)', element('input', { id: 'reason', name: 'reason', maxLength: 255 })),
    problem,
    element('div', { className: 'buttons' },
      element('button', { type: 'button', onclick: () => dialog.close() }, 'Cancel'), send));
  const dialog = element('dialog', { onclose: () => dialog.remove() }, form);
  dialog.setAttribute('aria-labelledby', 'question');
  page.signal.addEventListener('abort', () => dialog.close());
  document.body.append(dialog);
  dialog.showModal();

  async function submit(event) {
    event.preventDefault();
    if (send.ariaDisabled) {
      return;
    }
    // Not "disabled", which would drop the keyboard's focus.
    send.ariaDisabled = 'true';
    const given = [...new FormData(form)].filter(([, value]) => value.trim());
    try {
      await change(record.id, {
        action: choice.action,
        version: record.version,
        endedAt: record.endedAt,
        result: choice.result,
        ...Object.fromEntries(given),
      });
      finish(choice.done, 'good');
    } catch (failure) {
      if (['moved-on', 'not-possible'].includes(failure.code)) {
        finish(failure.message, 'bad');
      } else {
        problem.textContent = failure.message;
        send.ariaDisabled = null;
      }
    }
  }

  function finish(message, tone) {
    dialog.close();
    notify(message, tone);
    scrollTo(0, 0);
    page.reload();
  }
}

function resultField({ needsResult }, { resultType }) {
  const type = resultType ? `the JSON of ${resultType}` : 'JSON. idem does not know its type, so write every field';
  return [
    labelled(`Result, as ${type}`,
      element('textarea', { id: 'result', name: 'result', rows: 3, required: Boolean(needsResult), spellcheck: false })),
    !needsResult && element('p', { className: 'quiet' }, 'Without a result, a retry that needs one is refused.'),
  ];
}
