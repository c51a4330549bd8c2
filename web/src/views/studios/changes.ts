import { ApiError, type Client, path } from '../../api/client';
import type { Studio } from '../../api/studio-types';
import type { DaemonEvent } from '../../api/types';

const mostTries = 3;

export const changesStudios = ({ type }: DaemonEvent) => type.startsWith('studio.');

/**
 * A job that patches a studio, or one `member`. A run may add to their lists at any moment, so `change` is
 * made from the studio as it is now, and made again if that is overtaken.
 */
export const changeStudio =
  (name: string, change: (studio: Studio) => object, member?: string) => async (client: Client) => {
    const route = path`/studios/${name}`;
    for (let tries = 1; ; tries++) {
      const studio = await client.get<Studio>(route);
      try {
        const body = { ...change(studio), revision: studio.revision };
        return await client.patch<Studio>(member ? route + path`/members/${member}` : route, body);
      } catch (error) {
        if (!(error instanceof ApiError && error.code === 'stale_studio') || tries === mostTries) throw error;
      }
    }
  };

export const findMember = ({ leader, members }: Studio, name: string) =>
  [leader, ...members].find((member) => member.name.toLowerCase() === name.toLowerCase());
