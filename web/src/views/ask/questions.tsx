import type { Approval } from '../../api/types';
import { useAction } from '../../state/action';
import { words } from '../../strings/ask';
import { Notice } from '../../ui/blocks';
import { Button } from '../../ui/button';
import { TextField } from '../../ui/fields';
import { cancelling, deciding, keptFor } from './decision';

export function QuestionsForm({ approval }: { approval: Approval }) {
  const { questions } = approval;
  const answers = keptFor(
    approval,
    'answers',
    questions.map(() => ''),
  );
  const { busy, error, run } = useAction();
  const submit = (event: Event) => {
    event.preventDefault();
    if (busy) return;
    void run((client) => {
      if (!answers.value.join('').trim()) throw new Error(words.noAnswer);
      const given = answers.value.map((answer) => answer.trim() || '(no answer)');
      return deciding(approval, 'approve', { answers: given }, words.answered)(client);
    });
  };
  return (
    <form class="questions stack" onSubmit={submit}>
      <h2>{words.questionsTitle(questions.length)}</h2>
      {questions.map((question, index) => (
        <TextField
          label={question}
          rows={2}
          value={answers.value[index] ?? ''}
          onChange={(answer) => (answers.value = answers.value.with(index, answer))}
        />
      ))}
      {error && <Notice tone="bad">{error}</Notice>}
      <footer class="row wrap">
        <Button kind="ghost" onClick={cancelling(approval)}>
          {words.cancelRequest}
        </Button>
        <Button disabled={busy} onClick={() => void run(deciding(approval, 'deny', {}))}>
          {words.letItDecide}
        </Button>
        <Button submit kind="primary" disabled={busy}>
          {words.sendAnswers}
        </Button>
      </footer>
    </form>
  );
}
