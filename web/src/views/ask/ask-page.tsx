import { useLayoutEffect } from 'preact/hooks';

import { route, setQuery } from '../../state/route';
import { words } from '../../strings/ask';
import { Guide } from '../guides';
import { PageHeader } from '../page-header';
import { AskBox } from './ask-box';
import { requestDraft } from './draft';

export function AskPage() {
  const { studio } = route.value.query;
  useLayoutEffect(() => {
    if (studio === undefined) return;
    requestDraft().change({ studio });
    setQuery({ studio: undefined });
  }, [studio]);
  return (
    <>
      <PageHeader title={words.ask} />
      <div class="page welcome ask-page">
        <Guide heading={<h2>{words.title}</h2>} help={words.help}>
          <AskBox autofocus />
        </Guide>
      </div>
    </>
  );
}
