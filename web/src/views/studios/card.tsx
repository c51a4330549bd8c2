import { path } from '../../api/client';
import type { Studio } from '../../api/studio-types';
import { kept } from '../../state/kept';
import { words } from '../../strings/studios';
import { TextField } from '../../ui/fields';
import { SettingsForm } from '../../ui/settings-form';
import { changeStudio } from './changes';
import { Notes } from './notes';

/** By studio. */
const unsaved = kept<Partial<Record<string, string>>>('scenario-edits', {});

export function StudioCard({ studio }: { studio: Studio }) {
  const { name } = studio;
  const scenario = unsaved.value[name];
  const setScenario = (text?: string) => (unsaved.value = { ...unsaved.value, [name]: text });
  return (
    <div class="page">
      <SettingsForm
        isEdited={scenario !== undefined}
        onDiscard={() => setScenario()}
        onSave={async (client) => {
          await client.patch(path`/studios/${name}`, { scenario });
          if (unsaved.peek()[name] === scenario) setScenario();
        }}
      >
        <TextField
          label={words.scenario}
          help={words.scenarioHelp}
          rows={3}
          value={scenario ?? studio.scenario}
          onChange={setScenario}
        />
      </SettingsForm>
      {(['user_facts', 'capabilities', 'recent_topics'] as const).map((list) => (
        <Notes
          key={list}
          {...words.lists[list]}
          notes={studio[list]}
          save={(change) => changeStudio(name, (present) => ({ [list]: change(present[list]) }))}
        />
      ))}
    </div>
  );
}
